"""PASCAL VOC's segmentation task, and other sets in its layout."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pyncut._io import PathLike
from pyncut._label_files import read_label_png
from pyncut.datasets._layout import as_folder, check_none_lack, choose_split, find_root, photos_in
from pyncut.datasets._objects import ObjectSample, ObjectTruth, colour_codes, labelled_objects

_VOID_INDEX, _VOID_COLOUR = 255, 0xE0E0C0


def voc(folder: PathLike, split: str | None = None) -> list[ObjectSample]:
    """List the photos of PASCAL VOC that have their objects segmented.

    In ``SegmentationObject/NAME.png``, index 0 is the background, 255 is void and any other is one
    object. The classes come from ``SegmentationClass/NAME.png``, if it is there.

    Parameters
    ----------
    folder : str or path-like
        The folder that holds ``JPEGImages/`` and ``SegmentationObject/``. In the authors' archive
        that is ``VOCdevkit/VOC2007``, and any folder on the way to it will do.
    split : str, optional
        Read the names in ``ImageSets/Segmentation/SPLIT.txt``. Needed if there are several lists;
        if there is none, every photo with a truth is taken.

    Returns
    -------
    list of ObjectSample
        In the order of their names.

    References
    ----------
    Everingham, Van Gool, Williams, Winn and Zisserman (2010).
    """
    root = voc_root(as_folder(folder))
    if root is None:
        raise FileNotFoundError(f"{folder} is not in VOC's layout: it has no SegmentationObject/")
    photos, truths = photos_in(root / "JPEGImages"), _pngs(root / "SegmentationObject")
    lists = voc_lists(root)
    chosen = choose_split(root, lists, split)
    listed = truths if chosen is None else _read_list(lists[chosen])
    names = {name: name for name in sorted(listed)}
    if not names:
        raise ValueError(
            f"{root / 'SegmentationObject' if chosen is None else lists[chosen]} is empty"
        )
    check_none_lack(root / "JPEGImages", "file", names, photos)
    check_none_lack(root / "SegmentationObject", "truth", names, truths)
    classes = _pngs(root / "SegmentationClass")
    return [
        ObjectSample(name, photos[name], partial(_read_truth, truths[name], classes.get(name)))
        for name in names
    ]


def voc_root(folder: Path) -> Path | None:
    return find_root(folder, "SegmentationObject", "VOC*", "VOCdevkit/VOC*")


def voc_lists(root: Path) -> dict[str, Path]:
    return {path.stem: path for path in root.glob("ImageSets/Segmentation/[!.]*.txt")}


def _pngs(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in folder.glob("[!.]*.[pP][nN][gG]")}


def _read_list(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise ValueError(f"cannot read {path}: save it as UTF-8") from error
    return [line.strip() for line in lines if line.strip()]


def _read_truth(objects_path: Path, classes_path: Path | None) -> ObjectTruth:
    labels, void = _read_labels(objects_path)
    classes = np.zeros_like(labels) if classes_path is None else _read_labels(classes_path)[0]
    if classes.shape != labels.shape:
        raise ValueError(f"{classes_path} has shape {classes.shape}, its objects {labels.shape}")
    return labelled_objects(labels, void, classes)


def _read_labels(path: Path) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Return the labels, 0 where they are void, and the void. Some tools save the colours alone."""
    labels, codes = read_label_png(path), colour_codes(path)
    with Image.open(path) as picture:
        mode = picture.mode
    if mode == "LA":
        labels = codes & 0xFF
    void, looks_void = labels == _VOID_INDEX, codes == _VOID_COLOUR
    # Editors and PNG optimizers renumber a palette, which moves the void's colour.
    if mode in ("RGB", "RGBA") or (mode == "P" and (looks_void & ~void).any()):
        labels, void = _palette_indices(codes), looks_void
    return np.where(void, 0, labels), void


def _palette_indices(codes: NDArray[np.int32]) -> NDArray[np.int32]:
    """Undo VOC's palette, which deals an index's bits to red, green and blue, from their top."""
    colours, inverse = np.unique(codes, return_inverse=True)
    bits = np.arange(24)
    indices = ((colours[:, None] >> (23 - 8 * (bits % 3) - bits // 3) & 1) << bits).sum(axis=1)
    found: NDArray[np.int32] = indices.astype(np.int32)[inverse].reshape(codes.shape)
    return found
