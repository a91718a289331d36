"""COCO's JSON files: the annotations of many images."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pyncut._files import replacing
from pyncut._io import PathLike
from pyncut.masks.collection import Masks
from pyncut.masks.edges import Shape, as_shape

# JSON writers do not put their first line break here, so a file that one saved again is not ours.
_OPENING = '{"info": {"description": "Masks written by pyncut"}, "licenses": [], "annotations": [\n'


class CocoImage(NamedTuple):
    id: int | str
    file_name: PurePosixPath
    shape: Shape


@dataclass(frozen=True, eq=False, repr=False)
class CocoFile:
    """A whole COCO file, or a bare list of results, which has no `images`."""

    path: Path
    images: list[CocoImage] | None
    annotations: dict[str, list[dict[str, Any]]]  # By the image's id as text.
    category_ids: list[int]
    _by_stem: dict[str, list[CocoImage]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for image in self.images or ():
            self._by_stem.setdefault(image.file_name.stem, []).append(image)

    def find(self, file_name: PathLike) -> CocoImage | None:
        """Return the image of this stem; of several, the one whose path ends most alike."""
        path = _as_path(file_name)

        def likeness(image: CocoImage) -> tuple[list[bool], bool]:
            pairs = zip(image.file_name.parent.parts[::-1], path.parent.parts[::-1], strict=False)
            alike = [ours == theirs for ours, theirs in pairs]
            return alike[: [*alike, False].index(False)], image.file_name.suffix == path.suffix

        found = sorted(self._by_stem.get(path.stem, ()), key=likeness)
        if len(found) > 1 and likeness(found[-1]) == likeness(found[-2]):
            raise ValueError(f"{self.path} has several images that may be {file_name}")
        return found[-1] if found else None

    def claim(self, name: PathLike, shape: Shape, taken: dict[int | str, PathLike]) -> int | str:
        """Return the id of a photo, and enter it in `taken`, so that no other photo gets it."""
        image = self.find(name)
        if image is None:
            raise ValueError(f"{self.path} has no image named {name}")
        if image.shape != shape:
            raise ValueError(
                f"{name} has shape {image.shape} in {self.path}, but its masks {shape}"
            )
        if image.id in taken:
            raise ValueError(f"{name} and {taken[image.id]} are one image of {self.path}")
        taken[image.id] = name
        return image.id


def read_coco(path: PathLike) -> CocoFile:
    """Read a file's lists. The segmentations are checked only when they are decoded."""
    try:
        content = json.loads(Path(path).read_bytes())  # From bytes, it heeds a byte-order mark.
        is_whole = isinstance(content, dict)
        annotations = defaultdict(list)
        for annotation in content["annotations"] if is_whole else content:
            annotations[str(annotation["image_id"])].append(annotation)
        if not is_whole:
            return CocoFile(Path(path), None, dict(annotations), [])
        images = [_as_image(entry) for entry in content["images"]]
        if len(ids := {str(image.id) for image in images}) < len(images):
            raise ValueError("two of its images have one id")
        if images and annotations and ids.isdisjoint(annotations):
            raise ValueError("no annotation's image_id is the id of one of its images")
        categories = [int(entry["id"]) for entry in content.get("categories") or ()]
    except KeyError as error:
        raise ValueError(f"{path} is not a usable COCO file: {error} is missing") from error
    except (OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a usable COCO file: {error}") from error
    return CocoFile(Path(path), images, dict(annotations), categories)


def write_coco(
    path: PathLike,
    masks: Mapping[str, Masks] | Iterable[tuple[PathLike, Masks]],
    *,
    truth: PathLike | None = None,
    n_threads: int | None = None,
) -> None:
    """Write the masks of many images as one COCO file: images, annotations and one category.

    Parameters
    ----------
    path : str or path-like
        The file appears only once it is complete.
    masks : mapping from file names to Masks, or an iterable of such pairs
        A generator is written one image at a time.
    truth : str or path-like, optional
        A COCO file to score against. Each image then takes the id that it has there, by its file
        name, and the category takes the lowest id there. Otherwise both count from 1.
    n_threads : int, optional

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_coco(f"{folder}/masks.json", {"a.jpg": Masks.from_labels([[1, 2]])})
    ...     json.loads(Path(folder, "masks.json").read_text())["images"]
    [{'id': 1, 'file_name': 'a.jpg', 'height': 1, 'width': 2}]
    """
    known = None if truth is None else read_coco(truth)
    if known and Path(path).exists() and known.path.samefile(path):
        raise FileExistsError(f"{path} is the truth, and would be replaced")
    category = min(known.category_ids, default=1) if known else 1
    images: list[dict[str, Any]] = []
    taken: dict[int | str, PathLike] = {}
    n_written = 0
    with replacing(path) as temporary, temporary.open("w", encoding="ascii", newline="") as file:
        file.write(_OPENING)
        for name, each in masks.items() if isinstance(masks, Mapping) else masks:
            if not isinstance(each, Masks):
                raise TypeError(f"the masks of {name} must be Masks, got {type(each).__name__}")
            number = known.claim(name, each.shape, taken) if known else len(images) + 1
            rows, cols = each.shape
            images.append({"id": number, "file_name": str(name), "height": rows, "width": cols})
            for annotation in each.to_coco(number, category, n_threads=n_threads):
                n_written += 1
                file.write(",\n" * (n_written > 1) + json.dumps({"id": n_written} | annotation))
        categories = [{"id": category, "name": "object", "supercategory": "object"}]
        file.write(f'\n], "images": {json.dumps(images)}')
        file.write(f', "categories": {json.dumps(categories)}}}\n')


def is_own_coco(path: PathLike) -> bool:
    """Tell whether `write_coco` made this file. Only its beginning is read."""
    with open(path, "rb") as file:
        return file.read(len(_OPENING)) == _OPENING.encode()


def _as_image(entry: Mapping[str, Any]) -> CocoImage:
    shape = as_shape((int(entry["height"]), int(entry["width"])), f"image {entry['id']}")
    return CocoImage(entry["id"], _as_path(entry["file_name"]), shape)


def _as_path(file_name: PathLike) -> PurePosixPath:
    return PurePosixPath(str(file_name).replace("\\", "/"))  # Files written on Windows have these.
