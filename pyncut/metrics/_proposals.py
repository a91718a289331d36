"""How well a ranked list of masks or boxes covers the objects that people outlined."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut._checks import as_count, as_number, as_real_array
from pyncut._runtime import Progress, make_context
from pyncut.masks import Masks
from pyncut.masks.boxes import box_iou
from pyncut.metrics._inputs import score_each

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@runtime_checkable
class ObjectsLike(Protocol):
    """The truth of one image, such as `pyncut.datasets.ObjectTruth`."""

    @property
    def objects(self) -> Masks:
        """One mask for each object."""

    @property
    def void(self) -> NDArray[np.bool_]:
        """The pixels to ignore."""


@dataclass(frozen=True, eq=False, repr=False)
class BestOverlaps:
    """Each object's best intersection over union (IoU), as ever more proposals are allowed.

    Every measure takes `n_proposals`: how many of each image's count, from the first; by default
    all. All objects are pooled, whatever their image or class. Without any, a measure is NaN.

    Attributes
    ----------
    areas : array of shape (n_objects,)
        In pixels.
    owners, ranks, values : arrays of one length
        The proposal of this rank, from 1, raised this object's best IoU to this value.
    """

    areas: Integers
    owners: Integers
    ranks: Integers
    values: Floats

    @classmethod
    def pool(cls, overlaps: Iterable[BestOverlaps]) -> BestOverlaps:
        """Join the objects of several images, or sets of images, into those of one data set."""
        parts = list(overlaps)
        firsts = np.cumsum([0] + [len(part.areas) for part in parts[:-1]])
        return cls(
            np.concatenate([part.areas for part in parts]),
            np.concatenate([part.owners + at for part, at in zip(parts, firsts, strict=True)]),
            np.concatenate([part.ranks for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def per_object(self, n_proposals: int | None = None) -> Floats:
        """Return each object's best IoU."""
        limit = np.inf if n_proposals is None else as_count(n_proposals, "n_proposals", least=0)
        best, allowed = np.zeros(len(self.areas)), self.ranks <= limit
        np.maximum.at(best, self.owners[allowed], self.values[allowed])
        return best

    def average_best_overlap(self, n_proposals: int | None = None) -> float:
        """Return the mean of the objects' best IoU."""
        return _mean(self.per_object(n_proposals))

    def recall(self, n_proposals: int | None = None, *, threshold: float = 0.5) -> float:
        """Return the share of objects whose best IoU is `threshold` or more."""
        if not 0 < as_number(threshold, "threshold") <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, got {threshold}")
        return _mean(self.per_object(n_proposals) >= threshold)

    def covering(self, n_proposals: int | None = None) -> float:
        """Return the mean of the objects' best IoU, weighted by their areas."""
        return _mean(self.per_object(n_proposals), self.areas)

    def best_f(self, n_proposals: int | None = None) -> float:
        """Return the mean, over objects, of the best pixel F-measure that one proposal has."""
        best = self.per_object(n_proposals)
        return _mean(2 * best / (1 + best))  # F rises with IoU, so one proposal is best in both.

    def __repr__(self) -> str:
        figure = f"average_best_overlap={self.average_best_overlap():.4f}"
        return f"BestOverlaps({figure}, n_objects={len(self.areas)})"


@dataclass(frozen=True, eq=False, repr=False)
class ProposalScores:
    """The scores of the proposals for one image or for many. It prints as a table.

    Attributes
    ----------
    masks : BestOverlaps or None
        Of the masks, with void pixels ignored. None if the proposals were boxes.
    boxes : BestOverlaps
        Of the boxes around the proposals and around the objects.
    n_proposals : array of shape (n_images,)
    """

    masks: BestOverlaps | None
    boxes: BestOverlaps
    n_proposals: Integers

    @classmethod
    def pool(cls, scores: Iterable[ProposalScores]) -> ProposalScores:
        """Join the scores of several images, or sets of images, into those of one data set."""
        parts = list(scores)
        if not parts:
            raise ValueError("there are no images to score")
        masks = [part.masks for part in parts if part.masks is not None]
        if 0 < len(masks) < len(parts):
            raise ValueError("the proposals must be masks for all images, or boxes for all")
        return cls(
            BestOverlaps.pool(masks) if masks else None,
            BestOverlaps.pool(part.boxes for part in parts),
            np.concatenate([part.n_proposals for part in parts]),
        )

    @property
    def n_images(self) -> int:
        """How many images were scored."""
        return len(self.n_proposals)

    @property
    def n_objects(self) -> int:
        """How many objects they hold."""
        return len(self.boxes.areas)

    def table(self, counts: Sequence[int] = (1, 10, 100, 1000)) -> str:
        """Return the measures as text, with a column for each count and one for all proposals."""
        limits = [*(as_count(count, "each count") for count in counts), None]

        def row(name: str, cells: Iterable[object], style: str = ".4f") -> str:
            return f"{name:<22}" + "".join(f" {cell:>8{style}}" for cell in cells)

        lines = [
            row("First", (f"{limit:,}" if limit else "all" for limit in limits), ""),
            row("Proposals per image", (self.n_proposals.clip(0, n).mean() for n in limits), ".1f"),
        ]
        for kind, each in (("Mask", self.masks), ("Box", self.boxes)):
            if each is None:
                continue
            lines.append(row(f"{kind} best overlap", map(each.average_best_overlap, limits)))
            for level in (0.5, 0.7):
                recalls = (each.recall(limit, threshold=level) for limit in limits)
                lines.append(row(f"{kind} recall at {level}", recalls))
            if each is self.masks:
                lines.append(row("Mask covering", map(each.covering, limits)))
                lines.append(row("Mask best F", map(each.best_f, limits)))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return (
            f"ProposalScores(n_images={self.n_images}, n_objects={self.n_objects})\n{self.table()}"
        )


def proposal_scores(
    proposals: Masks | ArrayLike,
    truth: ObjectsLike | Masks | ArrayLike,
    void: ArrayLike | None = None,
    *,
    n_threads: int | None = None,
) -> ProposalScores:
    """Score the proposals for one image.

    Parameters
    ----------
    proposals : Masks, boolean arrays of shape (n, rows, cols), or boxes of shape (n, 4)
        Best first: their order is their rank, whatever their scores. Boxes are as in
        `Masks.boxes_xyxy`.
    truth : ObjectTruth, Masks, or boolean arrays of shape (n_objects, rows, cols)
        An object with no pixel outside the void is left out.
    void : array_like of bool, shape (rows, cols), optional
        Pixels that count for nothing in the masks' scores. By default the truth's own, if any.
    n_threads : int, optional

    Returns
    -------
    ProposalScores

    Examples
    --------
    >>> proposals = Masks(np.array([[[1, 1, 0, 0]], [[1, 1, 1, 1]]]))
    >>> scores = proposal_scores(proposals, Masks.from_labels([[1, 1, 1, 0]]))
    >>> scores.masks.recall(1, threshold=0.7), scores.masks.average_best_overlap()
    (0.0, 0.75)
    """
    if isinstance(truth, ObjectsLike):
        void = truth.void if void is None else void
        truth = truth.objects
    shape = proposals.shape if isinstance(proposals, Masks) else None
    objects = truth if isinstance(truth, Masks) else Masks(truth, shape=shape)
    areas = objects.areas_outside(void)
    objects, areas = objects[areas > 0], areas[areas > 0]

    masks = None
    if _are_boxes(proposals):
        boxes = _as_boxes(proposals)
    else:
        pool = proposals if isinstance(proposals, Masks) else Masks(proposals, shape=objects.shape)
        if pool.shape != objects.shape:
            raise ValueError(
                f"the proposals have shape {pool.shape}, but the truth {objects.shape}"
            )
        masks = _best_overlaps(pool.iou(objects, void, n_threads=n_threads), areas)
        boxes = pool.boxes_xyxy.astype(np.float64)
    overlaps = box_iou(boxes, objects.boxes_xyxy)
    return ProposalScores(masks, _best_overlaps(overlaps, areas), np.array([len(boxes)]))


def proposal_benchmark(
    proposals: Iterable[Masks | ArrayLike],
    truths: Iterable[ObjectsLike | Masks | ArrayLike],
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> ProposalScores:
    """Score the proposals for a data set, holding one image at a time.

    Parameters
    ----------
    proposals, truths : iterables with one entry for each image
        As for `proposal_scores`.
    n_threads : int, optional
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    ProposalScores

    Examples
    --------
    >>> truths = [Masks.from_labels([[1, 1, 2]]), Masks.from_labels([[0, 1, 1]])]
    >>> proposal_benchmark(truths, truths).masks.covering(1)
    0.8
    """

    def score(pool: Any, truth: Any) -> ProposalScores:
        return proposal_scores(pool, truth, n_threads=n_threads)

    context = make_context(n_threads, progress)
    return ProposalScores.pool(score_each(score, proposals, truths, context))


def _are_boxes(proposals: Any) -> bool:
    if isinstance(proposals, list | tuple):
        return bool(proposals) and np.ndim(proposals[0]) == 1
    return isinstance(proposals, np.ndarray) and proposals.ndim == 2 and proposals.dtype != bool


def _as_boxes(value: Any) -> Floats:
    boxes = as_real_array(value, "boxes").astype(np.float64) if len(value) else np.empty((0, 4))
    if boxes.shape[1] != 4:
        raise ValueError(
            f"proposals must be masks, or boxes of shape (n, 4), got shape {boxes.shape}; "
            "pass a label image through Masks.from_labels"
        )
    if not (np.isfinite(boxes).all() and (boxes[:, :2] <= boxes[:, 2:]).all()):
        raise ValueError("boxes must be finite left, top, right and bottom, not width and height")
    return boxes


def _best_overlaps(iou: Floats, areas: Integers) -> BestOverlaps:
    """Keep, of a matrix of proposals by objects, the entries that beat all those above them."""
    places, owners = np.nonzero(np.diff(np.maximum.accumulate(iou), axis=0, prepend=0))
    return BestOverlaps(areas, owners, places + 1, iou[places, owners])


def _mean(values: NDArray[Any], weights: Integers | None = None) -> float:
    return float(np.average(values, weights=weights)) if len(values) else float("nan")
