"""Thin structures of a volume, which bypass the working grid."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._grids import CORNER, Grid
from pyncut._image import Image
from pyncut._runtime import require_memory
from pyncut.segmentation.scene import Scene

_REACH = 1.5  # In cells. The contours tell the two sides of anything thicker than twice this apart.


class Thin(NamedTuple):
    """The sheets, threads and grains that were painted out of a volume."""

    image: Image  # With them.
    kinds: NDArray[np.uint8]  # 1 on the bright ones, 2 on the dark ones, and 0 elsewhere.

    def restored(
        self, scene: Scene, regions: NDArray[np.int32], least: float, context: _core.Context
    ) -> tuple[Scene, NDArray[np.int32], NDArray[np.int32]]:
        """Return the scene and its regions at full size, split by the thin structures.

        Each structure is one region, unless that leaves fewer than `least`: then the old regions
        divide them too. The third result has an old region that each new one overlaps.
        """
        image = self.image
        whole = scene.snap(regions, context)
        thin = (self.kinds > 0) & (whole >= 0)
        classes = 3 * whole
        classes[thin] = self.kinds[thin]
        split = _core.connected_pieces(classes, context)
        if split.max() + 1 < least:
            split = _core.connected_pieces(3 * whole + self.kinds, context)
        parents = np.zeros(split.max() + 2, np.int32)
        parents[split] = whole
        pixels = np.divide(image.levels, _core.WHITE_LEVEL, dtype=np.float32)
        contours = _core.resize(scene.contours, image.grid, CORNER, context)
        return Scene(image, pixels, contours, False, thin), split, parents[:-1]


def lift_thin(image: Image, grid: Grid, context: _core.Context) -> tuple[Image, Thin | None]:
    """Return a volume without what is too thin to be seen on `grid`, and that, if there is any."""
    if min(image.grid) == 1:
        return image, None
    require_memory(
        30 * math.prod(image.grid) + 8 * image.levels.size,
        f"a volume of {' x '.join(map(str, image.shape))} voxels",
        "crop it or scale it down",
    )
    reach = [
        math.ceil(_REACH * large / small) for large, small in zip(image.grid, grid, strict=True)
    ]
    found = _core.lift_thin(image.levels, image.mask, reach, context)
    if found is None:
        return image, None
    return dataclasses.replace(image, levels=found[1]), Thin(image, found[0])
