"""Candidates at the caller's own point or box."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut.masks import Masks
from pyncut.masks.boxes import box_iou
from pyncut.proposals.mosaic import Labels, Mosaic, Pool
from pyncut.proposals.sweeps import Layer, boxed_sweeps, framed_sweeps

Doubles = NDArray[np.float64]

_REACHES = np.array([0.04, 0.08, 0.16, 0.32])  # Of the windows at a point, in sides of the picture.
_SLACK = 0.05  # By which a mask may leave a box, in sides of that box.
_N_SEEDS = 3  # Along each side of a box.
_LEAST_FIT = 0.6  # As a share of the best fit to a box.
# A pixel's centre may lie just between two working pixels. `Masks.resized` then takes the second,
# and rounding must not give the point the first.
_CENTRE = 0.5 + 1e-7


@dataclass(frozen=True)
class Prompt:
    """A point (row, col), a box (left, top, right, bottom) or both, as shares of the picture."""

    point: Doubles | None
    box: Doubles | None

    @classmethod
    def of(
        cls, point: ArrayLike | None, box: ArrayLike | None, shape: tuple[int, ...]
    ) -> Prompt | None:
        if point is None and box is None:
            return None
        spot = corners = None
        if point is not None:
            spot = (np.floor(_as_numbers(point, "point", "row, col")) + _CENTRE) / shape
            if not ((spot > 0) & (spot < 1)).all():
                raise ValueError(f"point {point!r} is not (row, col) in an image of shape {shape}")
        if box is not None:
            given = _as_numbers(box, "box", "left, top, right, bottom")
            corners = (given / np.tile(shape[::-1], 2)).clip(0, 1)
            if (corners[:2] >= corners[2:]).any():
                raise ValueError(
                    f"box {box!r} as (left, top, right, bottom) holds nothing of an image of "
                    f"shape {shape}"
                )
        if spot is not None and corners is not None:
            slack = 0.5 / np.array(shape[::-1])
            if ((spot[::-1] < corners[:2] - slack) | (spot[::-1] > corners[2:] + slack)).any():
                raise ValueError(
                    f"point {point!r} as (row, col) is outside of box {box!r} as (left, top, "
                    "right, bottom)"
                )
        return cls(spot, corners)

    def moved_with(self, large: Labels, small: Labels) -> Prompt:
        """Keep the point in the tile that it has at full size, where the borders lie otherwise."""
        if self.point is None:
            return self
        tile = large[*(self.point * large.shape).astype(int)]
        places = np.argwhere(small == tile) + 0.5
        nearest = places[np.square(places - self.point * small.shape).sum(axis=1).argmin()]
        return Prompt(nearest / small.shape, self.box)

    def sweeps(self, layer: Layer, context: _core.Context) -> Pool:
        """Return the cuts that grow from the point, or from a grid of seeds in the box."""
        shape = np.array(layer.mosaic.tiles.shape)
        if self.point is not None:
            points = (self.point * shape).astype(np.intp)[None]
        elif self.box is not None:
            cells = (np.indices((_N_SEEDS, _N_SEEDS)).reshape(2, -1).T + 0.5) / _N_SEEDS
            low, high = self.box.reshape(2, 2)[:, ::-1] * shape
            points = (low + cells * (high - low)).astype(np.intp)
        inside = layer.node_of[layer.mosaic.tiles[*points.T], None] == np.arange(len(layer.areas))
        if self.box is not None:
            box = self.box * np.tile(shape[::-1], 2)
            window = box + _SLACK * np.concatenate([box[:2] - box[2:], box[2:] - box[:2]])
            return boxed_sweeps(layer, inside, np.tile(window, (len(inside), 1)), 0, context)
        reaches = _REACHES[:, None] * np.sqrt(shape.prod()) * [-1, -1, 1, 1]
        windows = np.tile(points[0, ::-1], 2) + reaches
        near = boxed_sweeps(layer, inside.repeat(len(windows), axis=0), windows, 0, context)
        return np.vstack([near, framed_sweeps(layer, points, 0, context)])

    def answers(self, mosaic: Mosaic, pool: Pool) -> Pool:
        """Return the masks that hold the point and fit the box."""
        if self.point is not None:
            word, bit = divmod(mosaic.tiles[*(self.point * mosaic.tiles.shape).astype(int)], 64)
            pool = pool[(pool[:, word] >> np.uint64(bit)) & np.uint64(1) == 1]
        fits = self.fits(mosaic, pool)
        return pool.compress(fits >= _LEAST_FIT * fits.max(initial=0), axis=0)

    def fits(self, mosaic: Mosaic, pool: Pool) -> Doubles:
        """Return the IoU of each mask's box with the caller's; 1 if there is none."""
        if self.box is None:
            return np.ones(len(pool))
        box = self.box * np.tile(mosaic.tiles.shape[::-1], 2)
        return box_iou(Masks.from_regions(mosaic.tiles, pool).boxes_xyxy, box[None])[:, 0]


def _as_numbers(value: ArrayLike, name: str, parts: str) -> Doubles:
    numbers = as_real_array(value, name).astype(float)
    if numbers.shape != (parts.count(",") + 1,) or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be the finite numbers ({parts}), got {value!r}")
    return numbers
