"""What the data sets of objects have in common."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut._io import read_image
from pyncut.masks import Masks


@dataclass(frozen=True, eq=False, repr=False)
class ObjectTruth:
    """The objects that people outlined in one photo.

    Attributes
    ----------
    objects : Masks
        One for each object; none is empty.
    void : array of bool, shape (rows, cols)
        The pixels that scores ignore. No object holds any of them.
    classes : array of int, shape (n_objects,)
        The data set's own numbers; 0 where it gives none.
    """

    objects: Masks
    void: NDArray[np.bool_]
    classes: NDArray[np.int64]

    def __repr__(self) -> str:
        return f"ObjectTruth({self.objects}, {self.void.mean():.0%} void)"

    def _repr_png_(self) -> bytes:
        return self.objects._repr_png_()


@dataclass(frozen=True)
class ObjectSample:
    """One photo of a data set of objects. Its files are read only when asked for.

    Attributes
    ----------
    name : str
        The photo's file name without its suffix; all of its listed path if that is not unique.
    image_path : Path
    image_id : int, str or None
        Its id, if it comes from a COCO file.
    """

    name: str
    image_path: Path
    _read_truth: Callable[[], ObjectTruth] = field(repr=False, compare=False)
    image_id: int | str | None = None

    def read_image(self) -> NDArray[Any]:
        """Return the photo, as `pyncut.read_image` reads it."""
        return read_image(self.image_path)

    def read_truth(self) -> ObjectTruth:
        """Return its objects, their classes and the void pixels."""
        return self._read_truth()


def labelled_objects(
    labels: NDArray[np.integer], void: NDArray[np.bool_], classes: NDArray[np.integer]
) -> ObjectTruth:
    """Make an object of each label but 0, of the class that most of its pixels have."""
    kept = np.where(void, 0, labels)
    objects = Masks.from_labels(kept)
    tallies = (np.unique(classes[mask], return_counts=True) for mask in objects)
    commonest = [values[counts.argmax()] for values, counts in tallies]
    return ObjectTruth(objects, void, np.array(commonest, np.int64))


def colour_codes(path: Path) -> NDArray[np.int32]:
    """Return the colours of a picture as 0xRRGGBB."""
    pixels = np.atleast_3d(read_image(path))[..., :3]
    codes: NDArray[np.int32] = (pixels << np.array([16, 8, 0])).sum(axis=2, dtype=np.int32)
    return codes
