"""Arrays of shape (planes, rows, cols), and moving them between sizes."""

from __future__ import annotations

import bisect
import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyncut._checks import as_count

#: Planes, rows and columns. An image has one plane.
Grid = tuple[int, int, int]

#: The distances between planes, rows and columns.
Spacing = tuple[float, float, float]

#: Where value i lies along an axis: an image's at ``i + CENTRE``, and a contour map's at
#: ``i + CORNER``, between its own pixel and the next.
CENTRE, CORNER = 0.5, 1.0

#: Larger images are solved at this size: near that of the photos which the network learned from.
WORKING_PIXELS = 512 * 512

_SHORT_AXIS = 32

_T = TypeVar("_T", bound=np.generic)


def grid_of(array: NDArray[Any]) -> Grid:
    planes, rows, cols = array.shape[:3]
    return planes, rows, cols


def scaled(grid: Grid, scale: float) -> Grid:
    planes, rows, cols = (1 if extent == 1 else math.ceil(extent * scale) for extent in grid)
    return planes, rows, cols


def fitted(grid: Grid, max_pixels: int | None, spacing: Spacing | None = None) -> Grid:
    """Return the largest grid with at most `max_pixels` pixels.

    It has the same proportions, except that a short axis, such as a stack of a few planes, is not
    shrunk away. With a `spacing`, the finest axes shrink first, until cells are cubes.
    """
    if max_pixels is None:
        return grid
    budget, extents = float(as_count(max_pixels, "max_pixels")), list(grid)
    if spacing is not None:
        return _fitted_to_cubes(grid, budget, spacing)
    # Shortest axis first, since what one cannot give up falls to the others.
    axes = sorted(range(3), key=grid.__getitem__)
    for done, axis in enumerate(axes):
        scale = (budget / math.prod(grid[each] for each in axes[done:])) ** (1 / (3 - done))
        least = min(_SHORT_AXIS, budget ** (1 / (3 - done)))
        extents[axis] = min(grid[axis], int(max(grid[axis] * scale, least) + 1e-6))
        budget /= extents[axis]
    return extents[0], extents[1], extents[2]


def _fitted_to_cubes(grid: Grid, budget: float, spacing: Spacing) -> Grid:
    least = int(min(_SHORT_AXIS, budget ** (1 / 3)))
    lengths = np.multiply(grid, spacing)

    def extents(n_cells: int) -> list[int]:  # With this many along the axis that is truly longest.
        cubes = (lengths / lengths.max() * n_cells + 1e-6).astype(int)
        return [min(extent, max(int(n), least)) for extent, n in zip(grid, cubes, strict=True)]

    n_fitting = bisect.bisect(range(2**52), budget, key=lambda n: math.prod(extents(n)))
    planes, rows, cols = extents(n_fitting - 1)
    return planes, rows, cols


def pooled(array: NDArray[_T], grid: Grid) -> NDArray[_T]:
    """Shrink by taking each cell's largest value, so that thin lines survive."""
    for axis, (large, small) in enumerate(zip(array.shape, grid, strict=True)):
        if small < large:
            array = np.maximum.reduceat(array, -(-np.arange(small) * large // small), axis)
    return array


def shifted(array: NDArray[_T], axis: int, step: int) -> NDArray[_T]:
    """Return the value `step` further along `axis` at each place, repeating the border."""
    return array.take(np.arange(array.shape[axis]) + step, axis, mode="clip")


def half_shifted(array: NDArray[np.float32], step: int) -> NDArray[np.float32]:
    """Average with the next (1) or previous (-1) value along every axis."""
    for axis in range(3):
        if array.shape[axis] > 1:
            array = (array + shifted(array, axis, step)) * np.float32(0.5)
    return array


def fill_from_nearest(
    array: NDArray[_T], known: NDArray[np.bool_], pitch: NDArray[np.float64] | None = None
) -> NDArray[_T]:
    """Give each place that is not `known` the value of the nearest that is."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~known, pitch, return_distances=False, return_indices=True)
    filled: NDArray[_T] = array[tuple(nearest)]
    return filled
