"""Photos with whole segmentations: BSDS500, and folders of label images."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut._folders import list_images
from pyncut._io import PathLike, read_image
from pyncut._label_files import read_label_png, read_mat
from pyncut.datasets._layout import as_folder, check_none_lack, photos_in

_BSDS_ROOTS = ("", "data", "BSDS500/data", "BSR/BSDS500/data")
_TRUTH_FOLDERS = ("truth", "labels", "masks", "segmentations", "annotations", "groundTruth", "gt")


@dataclass(frozen=True)
class Sample:
    """One photo of a data set. Its files are read only when asked for.

    Attributes
    ----------
    name : str
        The photo's file name without its suffix.
    image_path : Path
    truth_paths : tuple of Path
    """

    name: str
    image_path: Path
    truth_paths: tuple[Path, ...]

    def read_image(self) -> NDArray[Any]:
        """Return the photo, as `pyncut.read_image` reads it."""
        return read_image(self.image_path)

    def read_segmentations(self) -> list[NDArray[np.int32]]:
        """Return one label image of shape (rows, cols) for each annotator."""
        return [labels for path in self.truth_paths for labels in _read_truth(path)]


def load(folder: PathLike, split: str | None = None) -> list[Sample]:
    """List a data set in the layout of either `bsds500` or `labelled_folder`.

    Parameters
    ----------
    folder : str or path-like
    split : str, optional
        Needed if the data set has `splits`.

    Returns
    -------
    list of Sample
        In the order of their file names.
    """
    root = _bsds_root(as_folder(folder))
    return labelled_folder(folder, split) if root is None else _bsds_samples(root, split)


def splits(folder: PathLike) -> list[str]:
    """Return the names of a data set's splits: the folders ``images/NAME`` or ``NAME/images``."""
    given = as_folder(folder)
    root = _bsds_root(given) or given
    found = [*root.glob("images/*/"), *(path.parent for path in root.glob("*/images/"))]
    return sorted({path.name for path in found if not path.name.startswith(".")})


def is_bsds500(folder: PathLike) -> bool:
    """Tell whether `folder` holds BSDS500, rather than a plain labelled set."""
    return _bsds_root(as_folder(folder)) is not None


def bsds500(folder: PathLike, split: str) -> list[Sample]:
    """List a split of the Berkeley Segmentation Data Set.

    Parameters
    ----------
    folder : str or path-like
        The folder that holds ``images/`` and ``groundTruth/``. In the authors' archive that is
        ``BSR/BSDS500/data``, and any folder on the way to it will do.
    split : {"train", "val", "test"}

    Returns
    -------
    list of Sample
        In the order of their file names as text, which is that of the published per-image scores.

    References
    ----------
    Martin, Fowlkes, Tal and Malik (2001); Arbeláez, Maire, Fowlkes and Malik (2011).
    """
    root = _bsds_root(as_folder(folder))
    if root is None:
        raise FileNotFoundError(
            f"{folder} is not BSDS500: there is no groundTruth/SPLIT/*.mat in it, "
            "nor in its BSR/BSDS500/data"
        )
    return _bsds_samples(root, split)


def labelled_folder(folder: PathLike, split: str | None = None) -> list[Sample]:
    """List a folder of photos with PNG label images.

    Photos lie in ``images/``. Their truth lies beside it in ``truth/`` (or ``labels``, ``masks``,
    ``segmentations``, ``annotations``, ``groundTruth``, ``gt``): ``NAME.png``, or for several
    annotators ``NAME_1.png``, ``NAME-anna.png``, ``NAME.labels.png`` or ``NAME/*.png``. Each grey
    value, palette index or colour is one region, 0 included.

    Parameters
    ----------
    folder : str or path-like
    split : str, optional
        Read ``images/SPLIT`` and ``truth/SPLIT``, or ``SPLIT/images`` and ``SPLIT/truth``.

    Returns
    -------
    list of Sample
        In the order of their file names. A photo without truth is an error.
    """
    root = as_folder(folder)
    inner = ""
    if split is not None or not _has_photos(root):
        _check_split(root, split)
    if split is not None:
        root, inner = (root, split) if (root / "images" / split).is_dir() else (root / split, "")
    photos = photos_in(root / "images" / inner)
    choices = (root / name / inner for name in _TRUTH_FOLDERS)
    truth_folder = next(filter(Path.is_dir, choices), None)
    if truth_folder is None:
        raise FileNotFoundError(
            f"no folder of label images at {root / 'truth' / inner}; "
            f"in place of truth it may be named {', '.join(_TRUTH_FOLDERS[1:])}"
        )

    truths = defaultdict(list)
    for path in sorted([*truth_folder.glob("*"), *truth_folder.glob("*/*")]):
        if path.suffix.lower() == ".png" and not path.name.startswith("."):
            owner = _owner(path.stem, photos) if path.parent == truth_folder else path.parent.name
            truths[owner].append(path)
    return _pair(photos, truths, truth_folder)


def _bsds_root(folder: Path) -> Path | None:
    roots = (folder / inner for inner in _BSDS_ROOTS)
    return next((root for root in roots if any(root.glob("groundTruth/*/*.mat"))), None)


def _bsds_samples(root: Path, split: str | None) -> list[Sample]:
    _check_split(root, split)
    truth_folder = root / "groundTruth" / (split or "")
    truths = {path.stem: [path] for path in truth_folder.glob("*.mat")}
    return _pair(photos_in(root / "images" / (split or "")), truths, truth_folder)


def _check_split(root: Path, split: str | None) -> None:
    names = splits(root)
    if names and split not in names:
        raise ValueError(f"{root} has the splits {', '.join(names)}; choose one, got {split!r}")
    if not names and split is not None:
        raise ValueError(f"{root} has no splits (folders images/SPLIT), got split {split!r}")


def _has_photos(root: Path) -> bool:
    return (root / "images").is_dir() and bool(list_images(root / "images"))


def _owner(stem: str, photos: dict[str, Path]) -> str:
    """Return the longest photo name with which `stem` begins, up to a separator."""
    beginnings = [stem[: match.start()] for match in re.finditer(r"[-_. ]|$", stem)]
    return next((name for name in reversed(beginnings) if name in photos), stem)


def _pair(photos: dict[str, Path], truths: dict[str, list[Path]], folder: Path) -> list[Sample]:
    check_none_lack(folder, "truth", {name: path.name for name, path in photos.items()}, truths)
    return [Sample(name, path, tuple(truths[name])) for name, path in photos.items()]


def _read_truth(path: Path) -> list[NDArray[np.int32]]:
    if path.suffix != ".mat":
        return [read_label_png(path)]
    cells = read_mat(path, "groundTruth")[1]
    try:
        return [cell["Segmentation"].item().astype(np.int32) for cell in cells.flat]
    except (AttributeError, IndexError, ValueError) as error:
        raise ValueError(f"cannot read {path}: expected cells with a Segmentation") from error
