"""Checking a user's scribbles, and finding them on a grid of any size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut._checks import as_real_array
from pyncut._grids import Grid
from pyncut._image import Image


class Seeds(NamedTuple):
    """The scribbled pixels inside the mask."""

    grid: Grid
    places: NDArray[np.intp]  # Flat, on that grid.
    labels: NDArray[np.int32]  # From 0.
    values: NDArray[np.int32]  # What the user calls each label.

    def on(self, grid: Grid) -> Seeds:
        """Mark each cell that holds a seed. Of rival labels in a cell, the rarest has it."""
        if grid == self.grid:
            return self
        at = np.unravel_index(self.places, self.grid)
        cells = [i * small // large for i, small, large in zip(at, grid, self.grid, strict=True)]
        order = np.argsort(np.bincount(self.labels)[self.labels], kind="stable")
        places, first = np.unique(np.ravel_multi_index(cells, grid)[order], return_index=True)
        return Seeds(grid, places, self.labels[order[first]], self.values)


def as_seeds(seeds: ArrayLike, image: Image, n_segments: int | None) -> Seeds:
    array = as_real_array(seeds, "seeds")
    if array.shape != image.shape:
        raise ValueError(
            f"seeds must have one label per pixel, in the image's shape {image.shape}, "
            f"got {array.shape}"
        )
    array = array[image.box].reshape(image.grid)
    marked = array != 0
    if image.mask is not None:
        marked &= image.mask
    places = np.flatnonzero(marked)
    if not len(places):
        where = "" if image.mask is None and array.size == np.size(seeds) else " inside mask"
        raise ValueError(f"seeds marks no pixel{where}; give some a label from 1 up")
    values, labels = np.unique(array.flat[places], return_inverse=True)
    exact = values.astype(np.float64)
    if len(bad := values[~((exact > 0) & (exact < 2**31) & (exact == np.floor(exact)))]):
        raise ValueError(
            f"seeds must be whole numbers from 1 to 2**31 - 1, and 0 where unknown; got {bad[0]}"
        )
    if n_segments not in (None, len(values)):
        raise ValueError(
            f"n_segments is {n_segments}, but seeds has {len(values)} labels and the result has "
            "just those; leave n_segments out"
        )
    return Seeds(image.grid, places, labels.astype(np.int32), values.astype(np.int32))
