"""A picture as small tiles, superpixels or pixels, of which every proposal is a union."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._grids import shifted
from pyncut.segmentation.merging import basins, colour_cue, merge
from pyncut.segmentation.scene import Scene

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]

#: One row of bits per mask, as `Masks.from_regions` takes them.
Pool = NDArray[np.uint64]

# Chosen on VOC 2007 train.
_N_SUPERPIXELS = 1000
SIGMA, FLOOR = 0.07, 0.005  # Parting two pixels costs exp(-contour / SIGMA) + FLOOR.


@dataclass(frozen=True, eq=False)
class Links:
    """Links in both directions, sorted by their tails, each of which pools some smaller ones."""

    n_nodes: int
    tails: Labels
    heads: Labels
    _link_of: NDArray[np.intp]  # Of each smaller one; past the last link if it is within a node.

    @classmethod
    def pooling(cls, tails: Labels, heads: Labels, n_nodes: int) -> Links:
        keys = np.where(tails == heads, n_nodes**2, tails * np.int64(n_nodes) + heads)
        keys, link_of = np.unique(keys, return_inverse=True)
        ends = np.divmod(keys[keys < n_nodes**2], n_nodes)
        return cls(n_nodes, ends[0].astype(np.int32), ends[1].astype(np.int32), link_of)

    def sums(self, values: NDArray[Any] | None) -> Floats:
        """Add up a value of the smaller links; None counts them."""
        return np.bincount(self._link_of, values)[: len(self.tails)].astype(np.float32)

    def compiled(self) -> _core.Adjacency:
        return _core.Adjacency(self.tails.searchsorted(np.arange(self.n_nodes + 1)), self.heads)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """Tiles are numbered so that every region of the hierarchy is a range of numbers.

    A crack is the side that two pixels of different tiles share. Each is listed from both sides.
    """

    tiles: Labels  # (rows, cols)
    closers: Labels  # Of the gap between tiles i and i + 1: the later a merge, the larger.
    levels: Floats  # Of those merges.
    colours: Floats  # (rows, cols, 3), in [0, 1].
    contours: Floats  # (rows, cols), at the lower right corner of each pixel.

    @classmethod
    def of(cls, scene: Scene, context: _core.Context) -> Mosaic:
        """Return the superpixels of a scene's hierarchy."""
        regions = basins(scene.contours, np.zeros(scene.grid, np.int32), context)
        cue = colour_cue(regions, scene.pixels)
        regions = scene.settle(regions, context)
        merges = merge(regions, scene.contours, [cue], context)
        places, closers = _core.order_leaves(merges.pairs)
        kept = closers >= merges.n_regions - _N_SUPERPIXELS
        numbers = np.concatenate([[0], kept.cumsum()]).astype(np.int32)
        pixels = scene.pixels[0]
        if pixels.shape[2] != 3:
            thirds = np.array_split(pixels, 3, axis=2) if pixels.shape[2] > 3 else [pixels] * 3
            pixels = np.dstack([part.mean(axis=2) for part in thirds])
        levels = merges.levels[closers[kept]]
        return cls(
            numbers[places].take(regions[0]), closers[kept], levels, pixels, scene.contours[0]
        )

    def as_pixels(self) -> Mosaic:
        """Return the same picture and hierarchy, with a tile for each pixel."""
        order = self.tiles.argsort(axis=None, kind="stable")
        tiles = np.empty(self.tiles.shape, np.int32)
        tiles.flat[order] = np.arange(order.size)
        gaps = self.areas.cumsum()[:-1] - 1
        closers, levels = (
            np.full(order.size - 1, -1, np.int32),
            np.zeros(order.size - 1, np.float32),
        )
        closers[gaps], levels[gaps] = self.closers, self.levels
        return Mosaic(tiles, closers, levels, self.colours, self.contours)

    @property
    def n_tiles(self) -> int:
        return len(self.closers) + 1

    @cached_property
    def _owners(self) -> Labels:
        """Each tile's superpixel."""
        return np.append(0, np.cumsum(self.closers >= 0)).astype(np.int32)

    @cached_property
    def _superpixels(self) -> Labels:
        return self._owners.take(self.tiles)

    def superpixel_means(self, values: Floats) -> NDArray[np.float64]:
        """Average ``(rows, cols, k)`` values over each tile's superpixel."""
        return _core.region_means(self._superpixels[None], values[None])[self._owners]

    @cached_property
    def areas(self) -> NDArray[np.intp]:
        return np.bincount(self.tiles.ravel())

    @cached_property
    def mean_colours(self) -> NDArray[np.float64]:
        return _core.region_means(self.tiles[None], self.colours[None])

    @cached_property
    def extents(self) -> Labels:
        """Each tile's left, top, right and bottom, the last two exclusive, and its area."""
        extents = np.zeros((5, self.n_tiles), np.int32)
        extents[:2], extents[4] = max(self.tiles.shape), self.areas
        for axis, places in enumerate(np.indices(self.tiles.shape, np.int32)[::-1]):
            np.minimum.at(extents[axis], self.tiles.ravel(), places.ravel())
            np.maximum.at(extents[axis + 2], self.tiles.ravel(), places.ravel() + 1)
        return np.ascontiguousarray(extents.T)

    @cached_property
    def frame(self) -> NDArray[np.intp]:
        """How many pixels of each tile lie along the left, top, right and bottom: (n_tiles, 4)."""
        sides = self.tiles[:, 0], self.tiles[0], self.tiles[:, -1], self.tiles[-1]
        return np.column_stack([np.bincount(side, minlength=self.n_tiles) for side in sides])

    @cached_property
    def edge_strengths(self) -> tuple[Floats, Floats]:
        """The contour between each pixel and the one below, and the one to the right.

        It is thinned to the borders of the superpixels.
        """
        owners, corners = self._superpixels, self.contours
        down = np.maximum(corners, shifted(corners, 1, -1))[:-1] * (owners[:-1] != owners[1:])
        right = np.maximum(corners, shifted(corners, 0, -1))[:, :-1]
        return down, right * (owners[:, :-1] != owners[:, 1:])

    @cached_property
    def _cracks(self) -> tuple[Links, Floats, NDArray[np.intp]]:
        tiles, (down, right) = self.tiles, self.edge_strengths
        parts = []
        for first, second, strengths in [
            (tiles[:-1], tiles[1:], down),
            (tiles[:, :-1], tiles[:, 1:], right),
        ]:
            differ = first != second
            a, b, between = first[differ], second[differ], strengths[differ]
            parts += [(a, b, between), (b, a, between)]
        tails, heads, strengths = map(np.concatenate, zip(*parts, strict=True))
        headings = np.arange(4).repeat([len(part[0]) for part in parts])
        return Links.pooling(tails, heads, self.n_tiles), strengths, headings

    @property
    def links(self) -> Links:
        """The links between tiles, which pool the cracks."""
        return self._cracks[0]

    @property
    def crack_strengths(self) -> Floats:
        return self._cracks[1]

    @property
    def crack_headings(self) -> NDArray[np.intp]:
        """0 to 3: down, up, right, left."""
        return self._cracks[2]

    @cached_property
    def lengths(self) -> Floats:
        """Each link's number of cracks."""
        return self.links.sums(None)

    @cached_property
    def weights(self) -> Floats:
        """What it costs to cut each link."""
        return self.links.sums(parting_cost(self.crack_strengths))

    @cached_property
    def link_levels(self) -> Floats:
        """The level of the hierarchy at which each link's tiles join."""
        low, high = self._owners[np.sort([self.links.tails, self.links.heads], axis=0)]
        levels = np.append(self.levels[self.closers >= 0], np.float32(0))
        ranges = np.column_stack([low, high]).ravel()
        highest = np.maximum.reduceat(levels, ranges)[::2]
        return np.where(low < high, highest, np.float32(0))

    def firsts(self, n_regions: int) -> Labels:
        """Cut the hierarchy: return the first tile of each region, and then the number of tiles."""
        gaps = np.sort(self._gaps_by_strength[: n_regions - 1])
        return np.concatenate([[0], gaps + 1, [self.n_tiles]]).astype(np.int32)

    @cached_property
    def _gaps_by_strength(self) -> NDArray[np.intp]:
        return np.argsort(-self.closers, kind="stable")

    def ranges(self, begins: NDArray[np.integer], ends: NDArray[np.integer]) -> Pool:
        """Return the masks that each hold one range of tiles."""
        bases = np.arange(0, self.n_tiles, 64)
        low, high = (
            (each[:, None] - bases).clip(0, 64).astype(np.uint64) for each in (begins, ends)
        )
        ones = ~np.uint64(0)
        return (ones << low) & ~(ones << high)


def parting_cost(strengths: Floats) -> Floats:
    return np.asarray(np.exp(strengths / -SIGMA) + FLOOR)


def colour_distances(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float64]:
    """Return the sum of the channels' differences between each of n colours and each of m."""
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(first, second, "cityblock"))
