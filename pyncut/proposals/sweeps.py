"""Candidates from parametric min-cuts: where the seeds go, and what each node gains."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.proposals.mosaic import Labels, Links, Mosaic, Pool, colour_distances

Flags = NDArray[np.bool_]
Doubles = NDArray[np.float64]

#: Which of the left, top, right and bottom sides are background.
_FRAMES = np.array([[1, 1, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 0]])
_GRID, _SEED_SIDE, _N_CENTRES = 5, 0.03, 5

# Chosen on VOC 2007 train. Gains are per pixel, times the picture's side, since a cut's cost
# grows with lengths and its gain with areas.
_LAMBDAS = np.concatenate([-np.geomspace(10, 0.1, 6), [0], np.geomspace(0.05, 40, 16)])
_COLOUR_WEIGHT = 40.0
_TO_SURROUND = 0.15  # In a window, all colours are taken to be this far from the background's.
_MARGIN = 2.0  # Of a window, in sides of a square as large as its seed.


@dataclass(frozen=True, eq=False)
class Layer:
    """The graph of one cut of the hierarchy. Seeds and frames are rows of flags over its nodes."""

    mosaic: Mosaic
    firsts: Labels

    @classmethod
    def of(cls, mosaic: Mosaic, n_nodes: int) -> Layer:
        return cls(mosaic, mosaic.firsts(n_nodes))

    @cached_property
    def node_of(self) -> Labels:
        """Each tile's node."""
        return np.arange(len(self.firsts) - 1, dtype=np.int32).repeat(np.diff(self.firsts))

    def pooled(self, values: NDArray[Any], how: np.ufunc = np.add) -> NDArray[Any]:
        pooled: NDArray[Any] = how.reduceat(values, self.firsts[:-1])
        return pooled

    @cached_property
    def areas(self) -> NDArray[np.intp]:
        return self.pooled(self.mosaic.areas)

    @cached_property
    def colours(self) -> Doubles:
        sums = self.pooled(self.mosaic.mean_colours * self.mosaic.areas[:, None])
        return np.asarray(sums / self.areas[:, None])

    @cached_property
    def boxes(self) -> Labels:
        low, high = self.mosaic.extents[:, :2], self.mosaic.extents[:, 2:4]
        return np.hstack([self.pooled(low, np.minimum), self.pooled(high, np.maximum)])

    @cached_property
    def links(self) -> Links:
        node_of, fine = self.node_of, self.mosaic.links
        return Links.pooling(node_of[fine.tails], node_of[fine.heads], len(self.firsts) - 1)

    def sweep(
        self,
        inside: Flags,
        outside: Flags,
        likeness: Doubles,
        least_area: float,
        context: _core.Context,
    ) -> Pool:
        """Run one sweep per row with the uniform term, and another with the colour term."""
        links, mosaic = self.links, self.mosaic
        slopes = (self.areas / np.sqrt(mosaic.tiles.size)).astype(np.float32)
        gains = np.array([0, _COLOUR_WEIGHT], np.float32)[:, None, None] * np.float32(
            likeness * slopes
        )
        gains[:, outside] = -np.inf
        gains[:, inside] = np.inf
        pool = _core.sweep_masks(
            links.compiled(),
            links.sums(mosaic.weights),
            slopes,
            self.firsts,
            gains.reshape(-1, len(slopes)),
            _LAMBDAS,
            least_area / np.sqrt(mosaic.tiles.size),
            context,
        )
        return pool.reshape(-1, -(-mosaic.n_tiles // 64))


def framed_sweeps(
    layer: Layer, points: NDArray[np.intp], least_area: float, context: _core.Context
) -> Pool:
    """Sweep from a small square at each (row, col), against each kind of frame."""
    mosaic, node_of, colours = layer.mosaic, layer.node_of, layer.colours
    reach = int(_SEED_SIDE * np.sqrt(mosaic.tiles.size) / 2)
    inside = np.zeros((len(points), len(colours)), bool)
    to_seed = np.empty(inside.shape)
    for index, point in enumerate(points):
        square = tuple(slice(max(at - reach, 0), at + reach + 1) for at in point)
        # A superpixel that the square only grazes may belong to something else.
        covered = np.bincount(node_of[mosaic.tiles[square]].ravel(), minlength=len(colours))
        inside[index] = 2 * covered > layer.areas
        inside[index, node_of[mosaic.tiles[*point]]] = True
        to_seed[index] = _distances(colours, _centres(mosaic.colours[square].reshape(-1, 3)))

    outside = _FRAMES @ layer.pooled(mosaic.frame).T > 0
    sides = mosaic.colours[:, 0], mosaic.colours[0], mosaic.colours[:, -1], mosaic.colours[-1]
    borders = (np.vstack([sides[side] for side in np.flatnonzero(frame)]) for frame in _FRAMES)
    to_frame = np.array([_distances(colours, _centres(border)) for border in borders])
    seeds, frames = np.divmod(np.arange(len(points) * len(_FRAMES)), len(_FRAMES))
    likeness = to_frame[frames] - to_seed[seeds]
    return layer.sweep(inside[seeds], outside[frames], likeness, least_area, context)


def grid_points(mosaic: Mosaic) -> NDArray[np.intp]:
    cells = np.indices((_GRID, _GRID)).reshape(2, -1).T
    return (2 * cells + 1) * mosaic.tiles.shape // (2 * _GRID)


def windowed_sweeps(layer: Layer, seeds: Layer, least_area: float, context: _core.Context) -> Pool:
    """Sweep from each region of `seeds`, within its box and a margin in proportion."""
    inside = seeds.node_of[layer.firsts[:-1]] == np.arange(len(seeds.areas))[:, None]
    reach = _MARGIN * np.sqrt(seeds.areas)[:, None] * [-1, -1, 1, 1]
    windows = seeds.boxes + reach
    large = seeds.areas >= least_area / 2
    return boxed_sweeps(layer, inside[large], windows[large], least_area, context)


def boxed_sweeps(
    layer: Layer, inside: Flags, windows: Doubles, least_area: float, context: _core.Context
) -> Pool:
    """Sweep from each row of seeds, with all that reaches out of its window as background."""
    (left, top, right, bottom), limits = layer.boxes.T, windows.T[..., None]
    outside = (left < limits[0]) | (top < limits[1]) | (right > limits[2]) | (bottom > limits[3])
    shares = inside * layer.areas
    own = np.einsum("sn,nc->sc", shares, layer.colours) / shares.sum(axis=1, keepdims=True)
    to_seed = colour_distances(own, layer.colours)
    return layer.sweep(inside, outside, _TO_SURROUND - to_seed, least_area, context)


def _centres(colours: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the k-means centres of some colours, from a start that needs no random numbers."""
    from scipy.cluster.vq import kmeans

    ordered = colours[colours.sum(axis=1).argsort(kind="stable")]
    start = ordered[(2 * np.arange(_N_CENTRES) + 1) * len(ordered) // (2 * _N_CENTRES)]
    centres: NDArray[np.float32] = kmeans(colours, start, thresh=1e-3, check_finite=False)[0]
    return centres


def _distances(colours: Doubles, centres: NDArray[np.float32]) -> Doubles:
    """Return the negative log-likelihood of colours, up to a factor."""
    return np.asarray(colour_distances(centres, colours).min(axis=0))
