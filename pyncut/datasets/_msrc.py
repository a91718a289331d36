"""The Microsoft Research Cambridge set, version 2."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from pyncut._io import PathLike
from pyncut._label_files import read_mat
from pyncut.datasets._layout import as_folder, check_none_lack, find_root, photos_in
from pyncut.datasets._objects import ObjectSample, ObjectTruth, colour_codes, labelled_objects

_COLOURS = {
    "void": 0x000000,
    "building": 0x800000,
    "grass": 0x008000,
    "tree": 0x808000,
    "cow": 0x000080,
    "horse": 0x800080,
    "sheep": 0x008080,
    "sky": 0x808080,
    "mountain": 0x400000,
    "aeroplane": 0xC00000,
    "water": 0x408000,
    "face": 0xC08000,
    "car": 0x400080,
    "bicycle": 0xC00080,
    "flower": 0x408080,
    "sign": 0xC08080,
    "bird": 0x004000,
    "book": 0x804000,
    "chair": 0x00C000,
    "road": 0x804080,
    "cat": 0x00C080,
    "dog": 0x80C080,
    "body": 0x404000,
    "boat": 0xC04000,
}

#: The name of each class number.
MSRC_CLASSES = tuple(_COLOURS)

_UNSCORED = [MSRC_CLASSES.index(name) for name in ("void", "horse", "mountain")]
_REGIONS, _CLASS_MAPS = "newsegmentations_mats", "GroundTruth"
_ARCHIVE = "MSRC_ObjCategImageDatabase_v2"


def msrc(folder: PathLike) -> list[ObjectSample]:
    """List the photos of MSRC v2. Grass, sky and the like count as objects too.

    The objects are the regions in ``newsegmentations_mats/NAME_GT.mat``, by Malisiewicz and Efros.
    Without that folder they are the 8-connected pieces of each class in the rougher
    ``GroundTruth/NAME_GT.bmp``. Unlabelled pixels, horses and mountains are void.

    Parameters
    ----------
    folder : str or path-like
        The folder that holds ``Images/``, or the one in which the authors' archive was unpacked.

    Returns
    -------
    list of ObjectSample
        In the order of their file names.

    References
    ----------
    Shotton, Winn, Rother and Criminisi (2006); Malisiewicz and Efros (2007).
    """
    found = msrc_folders(as_folder(folder))
    if found is None:
        raise FileNotFoundError(
            f"{folder} is not MSRC: it has no Images/ with {_REGIONS}/ or {_CLASS_MAPS}/NAME_GT.*"
        )
    photos, truths = photos_in(found[0]), _truths(found[1])
    check_none_lack(found[1], "truth", {name: path.name for name, path in photos.items()}, truths)
    read = _read_regions if found[1].name == _REGIONS else _read_class_map
    return [ObjectSample(name, path, partial(read, truths[name])) for name, path in photos.items()]


def msrc_folders(folder: Path) -> tuple[Path, Path] | None:
    """Return the folders of the photos and of the best truth."""
    root = find_root(folder, "Images", _ARCHIVE)
    choices = [root / _REGIONS, folder / _REGIONS, root / _CLASS_MAPS] if root else []
    truths = next(filter(_truths, choices), None)
    return (root / "Images", truths) if root and truths else None


def _truths(folder: Path) -> dict[str, Path]:
    return {path.stem.removesuffix("_GT"): path for path in folder.glob("[!.]*_GT.*")}


def _read_regions(path: Path) -> ObjectTruth:
    regions, named = (read_mat(path, name)[1] for name in ("newseg", "newlabels"))
    if regions.ndim != 2 or not {regions.dtype.kind, named.dtype.kind} <= set("iuf"):
        raise ValueError(f"cannot read {path}: newseg and newlabels must be arrays of numbers")
    labels = regions.astype(np.int32)
    classes = np.pad(named.ravel().astype(np.int32), 1).take(labels, mode="clip")
    return labelled_objects(labels, np.isin(classes, _UNSCORED), classes)


def _read_class_map(path: Path) -> ObjectTruth:
    from skimage.measure import label

    classes = (colour_codes(path)[..., None] == list(_COLOURS.values())).argmax(axis=2)
    return labelled_objects(label(classes, connectivity=2), np.isin(classes, _UNSCORED), classes)
