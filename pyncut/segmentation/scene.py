"""An image at its working size, with its contours and the graph that those define."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_contour_map, as_real_array
from pyncut._grids import Grid, grid_of, pooled
from pyncut._image import Image, opponent
from pyncut.contours.detect import FAINTEST_PEAK, Method, choose_model, soft_contours, soften
from pyncut.contours.network import ContourModel
from pyncut.graphs.affinity import link_pixels
from pyncut.graphs.grid import GridGraph
from pyncut.segmentation.merging import Boundaries

Contours: TypeAlias = "Method | ArrayLike | None"

#: The eigenvalues' tolerance. Regions gain nothing from more exact eigenvectors.
TOL = 0.05

_SIGMA = 0.08  # Of the affinity, as a share of the strongest contour.
_LEAST_FACES = 30  # Across a smaller boundary, a step in colour may be noise.


@dataclass(frozen=True, eq=False)
class Scene:
    image: Image
    pixels: NDArray[np.float32]  # (planes, rows, cols, channels), at the working size
    contours: NDArray[np.float32]  # (planes, rows, cols): smooth ridges in [0, 1]
    detected: bool  # Whether the contours come from the image, rather than from the caller.
    thin: NDArray[np.bool_] | None = None  # Structures that the contours do not show.

    @classmethod
    def of(
        cls,
        image: Image,
        contours: Contours,
        grid: Grid,
        scales: Sequence[float],
        context: _core.Context,
    ) -> Scene:
        pixels = image.pixels(grid, context)
        if contours is None or isinstance(contours, str | ContourModel):
            model = choose_model(image, "learned" if contours is None else contours, "contours")
            useful = [scale for scale in scales if model is not None or scale <= 1]
            return cls(image, pixels, soft_contours(image, model, grid, useful, context), True)
        return cls(image, pixels, soften(_given_contours(contours, image, grid)), False)

    @property
    def grid(self) -> Grid:
        return grid_of(self.pixels)

    @property
    def n_axes(self) -> int:
        return 3 if min(self.grid) > 1 else 2

    @property
    def pitch(self) -> NDArray[np.float64]:
        """The sides of a cell, in the unit in which its area or volume is 1."""
        sides, long = np.ones(3), np.greater(self.grid, 1)
        if self.image.spacing is not None and long.any():
            true = (
                np.multiply(self.image.spacing, self.image.grid)[long] / np.array(self.grid)[long]
            )
            sides[long] = true / np.exp(np.log(true).mean())
        return sides

    def boundaries(
        self, regions: NDArray[np.int32], context: _core.Context, floor: float = 0
    ) -> Boundaries:
        """Measure the contours plus `floor`. Each region must be wholly thin or not at all."""
        contours = self.contours + np.float32(floor)
        faces = (1 / self.pitch).tolist()
        pairs, strengths, lengths = _core.find_boundaries(regions, contours, faces, context)
        if self.thin is not None:
            # There, the step in colour stands in for the contour. On their surface it is scaled as
            # contours are: by the largest that there is without them.
            colours = opponent(_core.region_means(regions, self.pixels))
            colours /= np.sqrt(colours.shape[1])
            steps = np.linalg.norm(colours[pairs[:, 0]] - colours[pairs[:, 1]], axis=1)
            n_thin = np.isin(np.arange(len(colours)), regions[self.thin])[pairs].sum(axis=1)
            peak = steps[(n_thin == 0) & (lengths >= _LEAST_FACES)].max(initial=FAINTEST_PEAK)
            steps[n_thin == 1] /= peak
            strengths = np.where(n_thin > 0, (steps.clip(max=1) + floor) * lengths, strengths)
        return Boundaries(pairs, strengths, lengths)

    def settle(
        self, regions: NDArray[np.int32], context: _core.Context, most_absorbed: float = np.inf
    ) -> NDArray[np.int32]:
        """Snap at the working size. Contours round a junction off by more than one snap mends."""
        if not self.detected:
            return regions
        levels = np.rint(self.pixels * _core.WHITE_LEVEL).astype(np.uint16)
        return _core.snap_labels(regions, self.pixels, levels, regions >= 0, most_absorbed, context)

    def snap(
        self, regions: NDArray[np.int32], context: _core.Context, most_absorbed: float = np.inf
    ) -> NDArray[np.int32]:
        """Return connected regions at the image's size, with boundaries on its edges.

        A piece that this cuts off joins a neighbour, unless it has more than `most_absorbed` cells.
        """
        if not self.detected and self.thin is None and self.grid == self.image.grid:
            return regions  # The caller has said where the edges are.
        image = self.image
        n_pixels = most_absorbed * math.prod(image.grid) / regions.size
        return _core.snap_labels(regions, self.pixels, image.levels, image.mask, n_pixels, context)


def _given_contours(contours: ArrayLike, image: Image, grid: Grid) -> NDArray[np.float32]:
    """Return a caller's map on `grid`, in [0, 1]."""
    given = as_real_array(contours, "contours")
    if given.shape != image.shape:
        raise ValueError(f"contours must have the image's shape {image.shape}, got {given.shape}")
    given = given[image.box]
    if image.mask is not None:
        given = np.where(image.mask.reshape(given.shape), given, 0)
    small = pooled(as_contour_map(given)[0].reshape(image.grid), grid)
    # As with intensities, a few outliers must not set the scale, and fixed levels absorb the
    # rounding that a change of unit brings.
    marked = np.sort(small[small > 0])
    peak = marked[-1 - min(len(marked) // 8, 7)] if len(marked) else 1
    levels = np.rint(np.minimum(small, peak) / peak * _core.WHITE_LEVEL)
    return np.asarray(levels / _core.WHITE_LEVEL, np.float32)


def contour_graph(
    contours: NDArray[np.float32],
    inside: NDArray[np.bool_] | None,
    context: _core.Context,
    pitch: NDArray[np.float64] | None = None,
) -> GridGraph:
    """Link pixels within 5 of each other, or within 3 in a volume, which is about as many."""
    sigma = _SIGMA * float(contours.max()) or 1.0
    walled = contours if inside is None else np.where(inside, contours, np.float32(np.inf))
    graph = link_pixels(walled, 3 if min(contours.shape) > 1 else 5, sigma, context)
    if pitch is None or (pitch == 1).all():
        return graph
    weights = graph.weights * _isotropic_shares(graph.offsets, pitch).astype(np.float32)
    return GridGraph(graph.grid_shape, graph.offsets, weights)


def _isotropic_shares(offsets: NDArray[np.intp], pitch: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a Gaussian over the offsets under which links reach equally far along every axis.

    A ball in true distance would leave planes that are far apart without any link.
    """
    used = offsets.any(axis=0)
    squares, rates = np.square(offsets[:, used]), np.zeros(used.sum())
    for _ in range(60):
        shares: NDArray[np.float64] = np.exp(-(squares * rates).sum(axis=1))
        spreads = np.log((shares[:, None] * squares).sum(axis=0) * pitch[used] ** 2)
        rates += (spreads - spreads.min()) / (1 + 4 * np.exp(-rates))
        rates -= rates.min()
    return shares
