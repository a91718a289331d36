"""Opening a data set of objects in whichever format it has."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pyncut._io import PathLike
from pyncut.datasets._coco import coco, coco_files
from pyncut.datasets._layout import choose_split
from pyncut.datasets._msrc import msrc, msrc_folders
from pyncut.datasets._objects import ObjectSample
from pyncut.datasets._voc import voc, voc_lists, voc_root


def load_objects(
    path: PathLike, split: str | None = None, *, images: PathLike | None = None
) -> list[ObjectSample]:
    """List a data set in the layout of `voc`, `msrc` or `coco`.

    Parameters
    ----------
    path : str or path-like
        A folder, or a COCO file.
    split : str, optional
        Needed if the data set has several `object_splits`.
    images : str or path-like, optional
        The folder of a COCO file's photos, if they are in none of the usual places.

    Returns
    -------
    list of ObjectSample
    """
    layout = object_format(path)
    if layout is None:
        raise FileNotFoundError(
            f"{path} is no data set of objects: expected VOC's SegmentationObject/, "
            "MSRC's Images/ and GroundTruth/, or a COCO JSON file"
        )
    if layout == "coco":
        return coco(path, split, images=images)
    if images is not None:
        raise ValueError(
            f"a folder of images goes with a COCO file, but {path} is {layout.upper()}"
        )
    if layout == "voc":
        return voc(path, split)
    choose_split(Path(path), (), split)
    return msrc(path)


def object_format(path: PathLike) -> Literal["voc", "msrc", "coco"] | None:
    """Tell which loader reads `path`, if any."""
    given = Path(path)
    if not given.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    if voc_root(given):
        return "voc"
    if msrc_folders(given):
        return "msrc"
    return "coco" if coco_files(given) else None


def object_splits(path: PathLike) -> list[str]:
    """Return the names of the splits: VOC's lists of photos, or COCO's files."""
    if object_format(path) == "coco":
        return sorted(coco_files(Path(path)))
    root = voc_root(Path(path))
    return sorted(voc_lists(root)) if root else []
