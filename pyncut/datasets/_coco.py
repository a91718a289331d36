"""COCO's instance files, and those that labelling tools export in its format."""

from __future__ import annotations

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pyncut._io import PathLike
from pyncut.datasets._layout import as_folder, choose_split
from pyncut.datasets._objects import ObjectSample, ObjectTruth
from pyncut.masks import Masks
from pyncut.masks.coco import CocoImage, is_own_coco, read_coco
from pyncut.masks.edges import Shape

# Files of these names are trusted, which spares parsing the gigabytes beside COCO's own.
_USUAL_NAMES = ("annotations/instances*.json", "instances*.json", "*/_annotations.coco.json")
_OTHER_NAMES = ("annotations/[!.]*.json", "[!.]*.json", "[!.]*/[!.]*.json")


def coco(
    path: PathLike, split: str | None = None, *, images: PathLike | None = None
) -> list[ObjectSample]:
    """List the photos of a COCO instance file.

    Crowds are void, except where an object lies over them. Annotations without pixels are left
    out, and the classes are the ``category_id``.

    Parameters
    ----------
    path : str or path-like
        The JSON file, or a folder that holds it directly or in a subfolder.
    split : str, optional
        Needed if the folder has several files: ``val2017``, or just ``val``, for
        ``annotations/instances_val2017.json``; ``valid`` for ``valid/_annotations.coco.json``.
    images : str or path-like, optional
        The folder of the photos. By default they are sought in ``SPLIT/``, ``images/SPLIT/``,
        ``images/`` and ``data/``, beside the file and one folder up, and in those two folders.

    Returns
    -------
    list of ObjectSample
        In the order of their names. A photo need not exist until it is read.

    References
    ----------
    Lin and others (2014), "Microsoft COCO: common objects in context".
    """
    given = Path(path)
    files = coco_files(given)
    if not files:
        raise FileNotFoundError(
            f"found no COCO file, a JSON with images and annotations, in {path}"
        )
    chosen = str(choose_split(given, files, split))
    file = read_coco(files[chosen])
    if not file.images:
        raise ValueError(f"{file.path} lists no images; is it a file of results, not of truth?")
    everything = [each for annotations in file.annotations.values() for each in annotations]
    if everything and not any(each.get("segmentation") for each in everything):
        raise ValueError(f"{file.path} has no segmentations, and boxes alone cannot score masks")

    here = file.path.parent
    inner = (chosen, f"images/{chosen}", "images", "data", "")
    folders = [base / name for base in (here, here.absolute().parent) for name in inner]
    photos = _locate(file.images, folders if images is None else [as_folder(images)])
    stems = Counter(image.file_name.stem for image in file.images)
    samples = [
        ObjectSample(
            image.file_name.stem if stems[image.file_name.stem] == 1 else str(image.file_name),
            photo,
            partial(_read_truth, file.annotations.get(str(image.id), []), image.shape),
            image.id,
        )
        for image, photo in zip(file.images, photos, strict=True)
    ]
    return sorted(samples, key=lambda sample: sample.name)


def coco_files(path: Path) -> dict[str, Path]:
    """Return the instance files in a folder, or the one named, by the names of their splits."""
    if path.is_file():
        return {_split_name(path): path}
    for pattern in _USUAL_NAMES + _OTHER_NAMES:
        found = [file for file in sorted(as_folder(path).glob(pattern)) if not is_own_coco(file)]
        if found := found if pattern in _USUAL_NAMES else list(filter(_may_be_coco, found)):
            by_folder = len({file.parent for file in found}) == len(found) > 1
            return {file.parent.name if by_folder else _split_name(file): file for file in found}
    return {}


def _split_name(file: Path) -> str:
    is_in_split = file.name == "_annotations.coco.json"
    return file.absolute().parent.name if is_in_split else file.stem.removeprefix("instances_")


def _may_be_coco(file: Path) -> bool:
    try:
        content = json.loads(file.read_bytes())
    except (RecursionError, ValueError):
        return True  # If it is chosen, the reader says what is wrong with it.
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def _locate(images: list[CocoImage], folders: list[Path]) -> list[Path]:
    """Return the photos' paths in the first folder with any, as listed or else by bare name."""
    listed = [str(image.file_name) for image in images]
    bare = [image.file_name.name for image in images]
    for names in (listed, bare) if len(set(bare)) == len(set(listed)) else (listed,):
        for folder in filter(Path.is_dir, folders):
            if any((folder / name).is_file() for name in names):
                return [folder / name for name in names]
    likeliest = next(filter(Path.is_dir, folders))
    return [likeliest / name for name in listed]


def _read_truth(annotations: list[dict[str, Any]], shape: Shape) -> ObjectTruth:
    masks = Masks.from_coco(annotations, shape)
    is_crowd = np.array([each.get("iscrowd") in (1, "1") for each in annotations], bool)
    is_object = ~is_crowd & (masks.areas > 0)
    void = np.zeros(shape, bool)
    for crowd in masks[is_crowd]:
        void |= crowd
    for each in masks[is_object & is_crowd.any()]:
        void &= ~each
    classes = np.array([each.get("category_id") or 0 for each in annotations], np.int64)
    return ObjectTruth(masks[is_object], void, classes[is_object])
