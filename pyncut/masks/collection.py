"""`Masks`: many masks of one image, as one map of regions and a row of bits for each."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut._draw import png_bytes
from pyncut._files import reading_archive
from pyncut._io import PathLike
from pyncut._runtime import make_context, require_memory
from pyncut._sheet import contact_sheet
from pyncut.masks.edges import NO_EDGES, Edges, Shape, array_edges, as_plane, as_shape, coco_edges
from pyncut.masks.file import FORMAT_VERSION, Parts, read_parts, write_parts

Scalar = TypeVar("Scalar", bound=np.generic)
Arrays = ArrayLike | Iterable[ArrayLike]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Masks:
    """Masks of one image, which may overlap, each with a score. Read-only; there may be none.

    ``masks[i]`` is a new boolean array of shape (rows, cols). A slice, an array of indices or an
    array of booleans gives `Masks`. Memory grows with the masks' outlines, not with their areas.

    Parameters
    ----------
    masks : array_like of shape (n, rows, cols) or (rows, cols), or an iterable of 2-D arrays
        Booleans, or 0 and one value above it. An iterable is read one mask at a time.
    scores : array_like of shape (n,), optional
        By default 1. They do not reorder the masks.
    shape : (rows, cols), optional
        Needed only if `masks` may be an empty list.

    Examples
    --------
    >>> stack = np.zeros((2, 4, 6), bool)
    >>> stack[0, 1:3, 2:5] = stack[1, 1:3, 2:] = True
    >>> masks = Masks(stack, scores=[0.9, 0.4])
    >>> masks
    Masks(2 masks, shape (4, 6), scores 0.4 to 0.9)
    >>> masks.boxes_xyxy[0].tolist(), masks.iou(stack[1]).tolist()
    ([2, 1, 5, 3], [[0.75], [1.0]])
    >>> masks.to_coco()[0]["segmentation"]
    {'size': [4, 6], 'counts': '9220003'}
    """

    _parts: Parts
    _set: _core.MaskSet

    def __init__(
        self, masks: Arrays, scores: ArrayLike | None = None, *, shape: Shape | None = None
    ) -> None:
        if isinstance(masks, str | Mapping) or not isinstance(masks, Iterable):
            raise TypeError(f"masks must be boolean arrays, got {type(masks).__name__}")
        size = None if shape is None else as_shape(shape)
        planes: Iterable[Any] = masks
        if isinstance(masks, Masks):
            size = size or masks.shape
        elif len(given := getattr(masks, "shape", ())) in (2, 3):
            size = size or as_shape(given[-2:], "masks")
            planes = [masks] if len(given) == 2 else masks
        edges = []
        for index, mask in enumerate(planes):
            plane = as_plane(mask, f"mask {index}", size)
            size = plane.shape[0], plane.shape[1]
            edges.append(array_edges(plane, f"mask {index}"))
        self.__setstate__(_refined(edges, size, scores))

    @classmethod
    def from_regions(
        cls, regions: ArrayLike, members: ArrayLike, scores: ArrayLike | None = None
    ) -> Masks:
        """Make masks that are unions of the regions of one map, such as superpixels.

        Parameters
        ----------
        regions : array_like of int, shape (rows, cols)
            Each pixel's region, from 0.
        members : array of uint64, shape (n, n_words)
            Mask i holds region r if bit ``r % 64`` of ``members[i, r // 64]`` is set.
        scores : array_like of shape (n,), optional

        Examples
        --------
        >>> Masks.from_regions([[0, 1, 2]], np.array([[0b101]], np.uint64))[0]
        array([[ True, False,  True]])
        """
        plane, bits = _as_integers(regions, "regions"), np.array(members, order="C")
        if bits.dtype != np.uint64 or bits.ndim != 2:
            raise TypeError(f"members must be 2-D uint64, got {bits.dtype} of shape {bits.shape}")
        if not np.can_cast(plane.dtype, np.int32) and not 0 <= plane.min() <= plane.max() < 2**31:
            raise ValueError(f"regions must count from 0, got {plane.min()} to {plane.max()}")
        starts, numbers = _core.column_runs(np.ascontiguousarray(plane, np.int32))
        shape = as_shape(plane.shape)
        return cls._of(Parts(shape, starts, numbers, bits, _as_scores(scores, len(bits))))

    @classmethod
    def from_labels(
        cls, labels: ArrayLike, scores: ArrayLike | None = None, *, background: int | None = 0
    ) -> Masks:
        """Make one mask for each value of a label image but `background`, in ascending order.

        Examples
        --------
        >>> Masks.from_labels([[7, 7, 0, 3]]).areas
        array([1, 2])
        """
        plane = _as_integers(labels, "labels")
        shape, names = as_shape(plane.shape), None
        if not -(2**31) <= int(plane.min()) <= int(plane.max()) < 2**31:
            names, plane = np.unique(plane, return_inverse=True)
        starts, values = _core.column_runs(np.ascontiguousarray(plane, np.int32).reshape(shape))
        found, regions = np.unique(values, return_inverse=True)
        kept = np.flatnonzero((found if names is None else names) != background)
        n_words = -(-len(found) // 64)
        _require_room(8 * len(kept) * n_words)
        bits = np.zeros((len(kept), n_words), np.uint64)
        bits[np.arange(len(kept)), kept // 64] = np.uint64(1) << (kept % 64).astype(np.uint64)
        checked = _as_scores(scores, len(kept))
        return cls._of(Parts(shape, starts, regions.astype(np.int32), bits, checked))

    @classmethod
    def from_coco(
        cls, annotations: Iterable[Mapping[str, Any]], shape: Shape | None = None
    ) -> Masks:
        """Read the COCO annotations of one image, in their order and with any ``score``.

        Parameters
        ----------
        annotations : iterable of dict
            Each ``segmentation`` is compressed or plain run lengths, or polygons, which get the
            pixels that pycocotools gives them. Bare ``{"size", "counts"}`` will do too.
        shape : (rows, cols), optional
            Needed for polygons, and if there may be no annotations.

        Examples
        --------
        >>> Masks.from_coco([{"segmentation": [[2, 1, 5, 1, 5, 3, 2, 3]]}], (4, 6)).boxes_xyxy
        array([[2, 1, 5, 3]])
        """
        size = None if shape is None else as_shape(shape)
        edges, scores, images = [], [], set()
        for index, each in enumerate(annotations):
            if not isinstance(each, Mapping):
                raise TypeError(f"annotations must be a list of dicts, got a {type(each).__name__}")
            try:
                found, size = coco_edges(each.get("segmentation", each), size)
            except (TypeError, ValueError) as error:
                raise ValueError(f"annotation {each.get('id', index)}: {error}") from error
            edges.append(found)
            scores.append(1.0 if each.get("score") is None else each["score"])
            images.add(str(each.get("image_id")))
        if len(images) > 1:
            raise ValueError(f"annotations must be of one image, got {len(images)} image_ids")
        return cls._of(_refined(edges, size, scores))

    @classmethod
    def load(cls, path: PathLike) -> Masks:
        """Read a file that `save` wrote. A damaged or foreign one raises ValueError."""
        with reading_archive(path, "file of masks", FORMAT_VERSION) as archive:
            parts = read_parts(archive)
            return cls._of(parts._replace(scores=_as_scores(parts.scores, len(parts.members))))

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` archive, at exactly `path`. It appears only once it is complete."""
        write_parts(path, self._parts)

    @property
    def shape(self) -> Shape:
        """The (rows, cols) of the image, and so of each mask."""
        return self._parts.shape

    @property
    def scores(self) -> NDArray[np.float64]:
        """Each mask's score, of shape (n,)."""
        return self._parts.scores

    @cached_property
    def areas(self) -> NDArray[np.int64]:
        """Each mask's number of pixels, of shape (n,)."""
        return _read_only(self._set.areas(NO_EDGES, make_context(None, None)))

    @cached_property
    def boxes_xyxy(self) -> NDArray[np.int64]:
        """Left, top, right and bottom, the last two exclusive: (n, 4). Zeros for an empty mask."""
        return _read_only(self._set.boxes(make_context(None, None)))

    def iou(
        self, other: Masks | Arrays, void: ArrayLike | None = None, *, n_threads: int | None = None
    ) -> NDArray[np.float64]:
        """Return the intersection over union of each of these n masks with each of m others.

        Parameters
        ----------
        other : Masks, or what `Masks` takes
        void : array_like of bool, shape (rows, cols), optional
            Pixels that count towards neither the intersection nor the union.
        n_threads : int, optional

        Returns
        -------
        ndarray of float64, shape (n, m)
            Exact, and 0 where the union is empty.
        """
        theirs = other if isinstance(other, Masks) else Masks(other, shape=self.shape)
        if theirs.shape != self.shape:
            raise ValueError(f"cannot compare masks of shapes {self.shape} and {theirs.shape}")
        job = f"comparing {len(self):,} masks with {len(theirs):,}"
        require_memory(8 * len(self) * len(theirs), job, "compare a slice at a time")
        ignored, context = self._void_edges(void), make_context(n_threads, None)
        if len(theirs) > len(self):
            return theirs._set.iou(self._set, ignored, context).T
        return self._set.iou(theirs._set, ignored, context)

    def areas_outside(self, void: ArrayLike | None) -> NDArray[np.int64]:
        """Return each mask's number of pixels that the boolean array `void` does not hold."""
        return self._set.areas(self._void_edges(void), make_context(None, None))

    def resized(self, shape: Shape) -> Masks:
        """Return the masks at another (rows, cols), each pixel taken from the nearest."""
        size, (_, starts, regions, members, scores) = as_shape(shape), self._parts
        require_memory(24 * size[0] * size[1], f"masks of shape {size}", "ask for fewer pixels")
        rows, cols = (
            (2 * np.arange(new) + 1) * old // (2 * new)
            for old, new in zip(self.shape, size, strict=True)
        )
        positions = (cols[:, None] * self.shape[0] + rows).astype(np.int32)
        return Masks.from_regions(
            regions[starts.searchsorted(positions, "right") - 1].T, members, scores
        )

    def to_coco(
        self, image_id: int | str = 1, category_id: int = 1, *, n_threads: int | None = None
    ) -> list[dict[str, Any]]:
        """Return one COCO annotation for each mask, fit for ``json.dumps`` and ``COCO.loadRes``.

        Each has ``image_id``, ``category_id``, ``segmentation`` (compressed run lengths),
        ``bbox`` (left, top, width, height), ``area``, ``score`` and ``iscrowd`` (0).
        `pyncut.write_coco` makes one file of many images.
        """
        image = image_id if isinstance(image_id, str) else operator.index(image_id)
        names = {"image_id": image, "category_id": operator.index(category_id)}
        corners = self.boxes_xyxy
        boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
        texts = self._set.encode_counts(make_context(n_threads, None))
        return [
            {
                **names,
                "segmentation": {"size": list(self.shape), "counts": text},
                "bbox": box,
                "area": area,
                "score": score,
                "iscrowd": 0,
            }
            for text, box, area, score in zip(
                texts, boxes, self.areas.tolist(), self.scores.tolist(), strict=True
            )
        ]

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> Masks: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: SupportsIndex) -> NDArray[np.bool_]: ...
    def __getitem__(self, index: Any) -> Masks | NDArray[np.bool_]:
        if isinstance(index, tuple | bool) or (chosen := np.arange(len(self))[index]).ndim > 1:
            raise TypeError(
                f"Masks takes an integer, a slice or a 1-D array as index, got {index!r}"
            )
        if chosen.ndim == 0:
            return self._set.paint(int(chosen))
        members, scores = self._parts.members[chosen], self.scores[chosen]
        return self._of(self._parts._replace(members=members, scores=scores))

    def __iter__(self) -> Iterator[NDArray[np.bool_]]:
        return map(self._set.paint, range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Masks holds no stack of arrays, so one cannot be had without a copy")
        kind = np.dtype((dtype or bool, self.shape))
        require_memory(len(self) * kind.itemsize, f"a stack of {self!r}", "take one at a time")
        return np.fromiter(self, kind, len(self))

    def __repr__(self) -> str:
        text = f"{len(self):,} mask{'s' * (len(self) != 1)}, shape {self.shape}"
        if (self.scores != 1).any():
            text += f", scores {self.scores.min():.3g} to {self.scores.max():.3g}"
        return f"Masks({text})"

    def _repr_png_(self) -> bytes:
        return png_bytes(contact_sheet(None, self, n_masks=12))

    def __getstate__(self) -> tuple[Any, ...]:
        return tuple(self._parts)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        parts = Parts(state[0], *map(_read_only, state[1:]))
        checked = _core.MaskSet(*parts.shape, parts.starts, parts.regions, parts.members)
        vars(self).update(_parts=parts, _set=checked)

    @classmethod
    def _of(cls, parts: Parts) -> Masks:
        masks = object.__new__(cls)
        masks.__setstate__(parts)
        return masks

    def _void_edges(self, void: ArrayLike | None) -> Edges:
        return NO_EDGES if void is None else array_edges(as_plane(void, "void", self.shape), "void")


def _refined(edges: list[Edges], shape: Shape | None, scores: ArrayLike | None) -> Parts:
    if shape is None:
        raise ValueError("there are no masks to tell the image's size; pass shape=(rows, cols)")
    checked = _as_scores(scores, len(edges))
    found = _core.refine_masks(edges, shape[0] * shape[1], _require_room, make_context(None, None))
    return Parts(shape, *found, checked)


def _require_room(n_bytes: int) -> None:
    require_memory(n_bytes, "one bit for each mask and region", "keep fewer masks in one Masks")


def _as_integers(value: ArrayLike, name: str) -> NDArray[Any]:
    plane = as_plane(value, name)
    if plane.dtype.kind == "f":
        raise TypeError(f"{name} must be integers, got dtype {plane.dtype}")
    return plane


def _as_scores(scores: ArrayLike | None, count: int) -> NDArray[np.float64]:
    if scores is not None and np.shape(scores) != (count,):
        raise ValueError(f"scores must have shape ({count},), one a mask, got {np.shape(scores)}")
    if scores is None or count == 0:
        return np.ones(count)
    values = as_real_array(scores, "scores").astype(np.float64)
    if not np.isfinite(values).all():
        raise ValueError("scores must be finite, got NaN or infinity")
    return values


def _read_only(array: NDArray[Scalar]) -> NDArray[Scalar]:
    array.flags.writeable = False
    return array
