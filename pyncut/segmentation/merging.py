"""From contours to small regions, and the order in which those merge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._grids import Grid, half_shifted
from pyncut._image import opponent

# Chosen on BSDS500 val. Halving or doubling any of them changes little.
CONTOUR_FLOOR = 0.01  # So that the other cues decide where there is no contour at all.
DAM_HEIGHT = 0.05  # As a share of the strongest contour.
_COLOUR_FLOOR, _COLOUR_POWER = 0.05, 0.2
_SIZE_SCALE, _SIZE_POWER = 0.005, 0.2


class Cue(NamedTuple):
    """Multiplies a boundary's strength by ``(floor + distance between mean features) ** power``."""

    means: NDArray[np.float64]  # One row per region.
    floor: float
    power: float


class Boundaries(NamedTuple):
    """What lies between each two regions that touch."""

    pairs: NDArray[np.int32]  # (n_boundaries, 2)
    strengths: NDArray[np.float64]  # The contours, summed along it.
    lengths: NDArray[np.float64]


class Merges(NamedTuple):
    """The order in which regions join."""

    n_regions: int
    pairs: NDArray[np.int32]  # (n_merges, 2): one of the finest regions from each side.
    levels: NDArray[np.float32]  # Ascending, in (0, 1].

    def count_at(self, level: float) -> int:
        """Return how many regions are left once all boundaries up to `level` are removed."""
        bound = np.float32(min(max(level, 0), 1))
        return self.n_regions - int(np.searchsorted(self.levels, bound, side="right"))

    def groups(self, count: int) -> NDArray[np.int32]:
        """Return the number, from 0, of each finest region's group when `count` are left."""
        return _core.join_regions(self.pairs[: self.n_regions - count], self.n_regions)


def basins(
    contours: NDArray[np.float32],
    classes: NDArray[np.int32],
    context: _core.Context,
    dam_height: float = np.inf,
) -> NDArray[np.int32]:
    """Return the watershed regions from 0, and -1 where the class is negative.

    Borders between classes divide basins too, except on ground higher than `dam_height`.
    """
    return _core.watershed(half_shifted(contours, -1), classes, dam_height, context)


def tile_parity(grid: Grid, side: int) -> NDArray[np.int32]:
    """Return a chessboard. Tiles that touch differ, which is all that `basins` needs to see."""
    planes, rows, cols = (index // side for index in np.indices(grid, np.int32, sparse=True))
    parity: NDArray[np.int32] = (planes + rows + cols) & 1
    return parity


def colour_cue(regions: NDArray[np.int32], pixels: NDArray[np.float32]) -> Cue:
    means = opponent(_core.region_means(regions, pixels))
    return Cue(means / np.sqrt(means.shape[1]), _COLOUR_FLOOR, _COLOUR_POWER)


def merge(
    regions: NDArray[np.int32],
    contours: NDArray[np.float32],
    cues: list[Cue],
    context: _core.Context,
    speck_area: float = 0,
) -> Merges:
    """Remove the weakest boundary again and again, until no two regions touch."""
    strengths = contours + np.float32(CONTOUR_FLOOR)
    boundaries = Boundaries(*_core.find_boundaries(regions, strengths, (1, 1, 1), context))
    return merge_along(regions, boundaries, cues, context, speck_area)


def merge_along(
    regions: NDArray[np.int32],
    boundaries: Boundaries,
    cues: list[Cue],
    context: _core.Context,
    speck_area: float,
) -> Merges:
    """Do as `merge`, with boundaries that are measured already."""
    areas = _core.measure_regions(regions)[:, 0].copy()
    pairs, levels = _core.merge_regions(
        *boundaries, areas, cues, _SIZE_SCALE, _SIZE_POWER, speck_area, context
    )
    return Merges(len(areas), pairs, levels.clip(max=1))
