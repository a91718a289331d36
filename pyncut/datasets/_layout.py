"""Finding a data set's folders, photos and splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from pyncut._folders import list_images
from pyncut._io import PathLike


def as_folder(folder: PathLike) -> Path:
    path = Path(folder)
    if not path.is_dir():
        raise FileNotFoundError(f"there is no folder {path}")
    return path


def photos_in(folder: Path) -> dict[str, Path]:
    paths = sorted(list_images(folder), key=lambda path: path.name) if folder.is_dir() else []
    if not paths:
        raise FileNotFoundError(f"found no photos in {folder}")
    [(name, count)] = Counter(path.stem for path in paths).most_common(1)
    if count > 1:
        raise ValueError(f"{count} photos in {folder} are named {name}, so would share one truth")
    return {path.stem: path for path in paths}


def check_none_lack(
    folder: Path, kind: str, wanted: Mapping[str, str], present: Collection[str]
) -> None:
    """Refuse a folder that lacks any of `wanted`, which maps names to how they are shown."""
    if bare := [shown for name, shown in wanted.items() if name not in present]:
        raise FileNotFoundError(
            f"{folder} has no {kind} for {len(bare)} of the {len(wanted)} photos: "
            + ", ".join(bare[:3] + ["..."] * (len(bare) > 3))
        )


def choose_split(root: Path, names: Collection[str], split: str | None) -> str | None:
    """Return the split that is meant, or None if there are none. A year may be left out."""
    if split in names:
        return split
    if not names:
        if split is not None:
            raise ValueError(f"{root} has no splits, got split {split!r}")
        return None
    meant = [name for name in names if split in (None, name.rstrip("0123456789"))]
    if len(meant) != 1:
        listed = ", ".join(sorted(names))
        raise ValueError(f"{root} has the splits {listed}; choose one, got {split!r}")
    return meant[0]


def find_root(folder: Path, marker: str, *inner: str) -> Path | None:
    """Return whichever holds `marker`: `folder`, or else one that a pattern in `inner` fits."""
    if (folder / marker).is_dir():
        return folder
    roots = sorted(path.parent for each in inner for path in folder.glob(f"{each}/{marker}/"))
    if len(roots) > 1:
        raise ValueError(
            f"{folder} holds several data sets; name one of {', '.join(map(str, roots))}"
        )
    return next(iter(roots), None)
