"""A scene as a graph of some thousand small regions, on which scribbles are solved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.segmentation.merging import DAM_HEIGHT, Boundaries, basins, tile_parity
from pyncut.segmentation.scene import Scene
from pyncut.segmentation.seeds import Seeds

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_N_TILES = {2: 700, 3: 4000}  # By the number of axes. They divide what no contour does.
_N_SAMPLES = 40_000
_N_SHADES = 128
_SHADE_WIDTH = 0.03  # Colours this far apart count as partly alike.
_HUE_WEIGHT = 3
_FAINT_CONTOUR = 0.1

#: From RGB to grey and two hues.
_COLOUR_AXES = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) * [
    [1 / 3],
    [_HUE_WEIGHT / 6**0.5],
    [_HUE_WEIGHT / 18**0.5],
]


def small_regions(
    scene: Scene, included: NDArray[np.bool_], context: _core.Context
) -> NDArray[np.int32]:
    """Return the contours' basins, cut by tiles, and -1 on the cells that are not included."""
    side = max(1, round((included.sum() / _N_TILES[scene.n_axes]) ** (1 / scene.n_axes)))
    classes = np.where(included, tile_parity(scene.grid, side), np.int32(-1))
    return basins(scene.contours, classes, context, DAM_HEIGHT * float(scene.contours.max()))


@dataclass(frozen=True, eq=False)
class Patches:
    """All that does not depend on the scribbles. Lengths are in cells of unit size."""

    scene: Scene
    regions: NDArray[np.int32]  # On the scene's grid; -1 outside the mask.
    areas: NDArray[np.float64]
    on_frame: NDArray[np.intp]  # How many pixels of a picture's frame each patch holds.
    rims: NDArray[np.float64]  # Where the contours are higher than this, a patch ends.
    boundaries: Boundaries
    steps: NDArray[np.float64]  # Per boundary: the distance between its patches' centres,
    contrasts: NDArray[np.float64]  # and that between their mean colours.
    shades: csr_array  # (patches, shades): rows sum to 1.
    likeness: NDArray[np.float64]  # (shades, shades): rows sum to 1.

    @classmethod
    def of(cls, scene: Scene, regions: NDArray[np.int32], context: _core.Context) -> Patches:
        measures = _core.measure_regions(regions)
        centres = measures[:, 1:] * scene.pitch
        colours = _decorrelated(_core.region_means(regions, scene.pixels))
        boundaries = scene.boundaries(regions, context)
        first, second = boundaries.pairs.T
        frame = np.zeros(0, np.int32)
        if scene.n_axes == 2:
            plane = regions.reshape(np.delete(scene.grid, np.argmin(scene.grid)))
            frame = np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])
        return cls(
            scene,
            regions,
            measures[:, 0],
            np.bincount(frame[frame >= 0], minlength=len(measures)),
            _core.region_means(regions, scene.contours)[:, 0].clip(_FAINT_CONTOUR),
            boundaries,
            np.linalg.norm(centres[first] - centres[second], axis=1),
            np.linalg.norm(colours[first] - colours[second], axis=1),
            *_shades(scene.pixels, regions, colours, context),
        )

    def seeded(self, seeds: Seeds, context: _core.Context) -> tuple[Patches, NDArray[np.int32]]:
        """Return patches that hold one label at most, and each one's label or -1."""
        seeds = self._off_the_rims(seeds)
        owners = self.regions.ravel()[seeds.places]
        labels = np.full(len(self.areas), -1, np.int32)
        labels[owners] = seeds.labels
        rivals = labels[owners] != seeds.labels
        if not rivals.any():
            return self, labels

        # Each rival gets a new patch: the part of the old one that is nearest to it.
        keys = owners[rivals].astype(np.int64) * len(seeds.values) + seeds.labels[rivals]
        keys, numbers = np.unique(keys, return_inverse=True)
        contested = np.isin(owners, owners[rivals])
        owners[rivals] = len(labels) + numbers
        parts = _core.spread_seeds(
            self.regions, seeds.places[contested], owners[contested], context
        )
        patches = Patches.of(self.scene, np.where(parts < 0, self.regions, parts), context)
        return patches, np.append(labels, keys % len(seeds.values)).astype(np.int32)

    def _off_the_rims(self, seeds: Seeds) -> Seeds:
        """Leave out seeds on a contour, which may be a pixel into the patch on its other side."""
        at = np.unravel_index(seeds.places, seeds.grid)
        clear = self.scene.contours[at] <= self.rims[self.regions[at]]
        if self.scene.thin is not None:
            clear |= self.scene.thin[at]
        has_no_others = np.bincount(seeds.labels, clear) == 0
        clear |= has_no_others[seeds.labels]
        return seeds._replace(places=seeds.places[clear], labels=seeds.labels[clear])


def _decorrelated(colours: NDArray[Any]) -> NDArray[np.float64]:
    """Return rows of colours in units in which black and white are 1 apart."""
    n_channels = colours.shape[1]
    wide = colours.astype(np.float64)
    result: NDArray[np.float64] = (
        np.einsum("ic,kc->ik", wide, _COLOUR_AXES) if n_channels == 3 else wide / n_channels**0.5
    )
    return result


def _shades(
    pixels: NDArray[np.float32],
    regions: NDArray[np.int32],
    means: NDArray[np.float64],
    context: _core.Context,
) -> tuple[csr_array, NDArray[np.float64]]:
    """Return each patch's histogram over the scene's palette, and how alike the shades are."""
    from scipy.sparse import csr_array

    every = slice(None, None, regions.size // _N_SAMPLES | 1)
    owners = regions.ravel()[every]
    colours = _decorrelated(pixels.reshape(regions.size, -1)[every][owners >= 0])
    # The mean colours join in, so that no patch is missed.
    sample = np.vstack([colours, means]).astype(np.float32, order="C")
    owners = np.append(owners[owners >= 0], np.arange(len(means)))
    shades = _core.quantize(sample, _N_SHADES, context)
    histograms = csr_array((1 / np.bincount(owners)[owners], (owners, shades)))

    palette = _core.region_means(shades[None, None], sample[None, None])
    likeness = np.exp(np.square(palette[:, None] - palette).sum(axis=2) / (-2 * _SHADE_WIDTH**2))
    return histograms, likeness / likeness.sum(axis=1, keepdims=True)
