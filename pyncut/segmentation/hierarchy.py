"""A hierarchy of regions, as an ultrametric contour map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_count, as_number, as_seed
from pyncut._draw import middle_plane, png_bytes
from pyncut._grids import CORNER, WORKING_PIXELS, fitted, grid_of, pooled, scaled, shifted
from pyncut._image import ChannelAxis, as_image
from pyncut._runtime import Progress, make_context
from pyncut.segmentation.merging import Merges, basins, colour_cue, merge
from pyncut.segmentation.scene import TOL, Contours, Scene, contour_graph
from pyncut.spectral.embedding import embed

# Chosen on BSDS500 val.
SCALES = (1.0, 0.6, 1.5)
_SPECTRAL_SCALE = 1 / 3  # The eigenvectors are smooth, so a ninth of the pixels serves.
_SPECTRAL_SHARE = 0.06
_N_VECTORS = 12
_GRADIENT_UNIT = 8


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Nested segmentations of one image, from its finest regions up to the whole.

    Attributes
    ----------
    contours : array of float32
        Closed contours in [0, 1], of the image's shape: the level up to which a pixel is apart
        from its right, lower or lower-right neighbour. Read-only.
    """

    contours: NDArray[np.float32]
    _regions: NDArray[np.int32]
    _merges: Merges

    @property
    def n_regions(self) -> int:
        """The number of the finest regions: the most segments that `cut` can give."""
        return self._merges.n_regions

    def cut(
        self, n_segments: int | None = None, *, level: float | None = None
    ) -> NDArray[np.int32]:
        """Return connected segments, labelled from 1, at a count or at a level.

        Parameters
        ----------
        n_segments : int, optional
            Exactly this many, at most `n_regions`.
        level : float, optional
            Boundaries at or below it are removed. On photos, about 0.25 agrees best with people.
        """
        if level is not None and n_segments is None:
            count = self._merges.count_at(as_number(level, "level"))
        elif isinstance(n_segments, float | np.floating):
            raise TypeError(
                f"n_segments must be an integer; to cut at a level, pass level={n_segments}"
            )
        elif n_segments is not None and level is None:
            count = as_count(n_segments, "n_segments")
        else:
            raise TypeError("cut takes exactly one of n_segments and level")
        if count > self.n_regions:
            raise ValueError(
                f"n_segments is {count}, but the hierarchy has only {self.n_regions} regions; "
                "segment(image, n_segments) can give more"
            )
        return (self._merges.groups(count) + 1).take(self._regions)

    def __repr__(self) -> str:
        return f"Hierarchy({self.n_regions} regions, shape {self.contours.shape})"

    def _repr_png_(self) -> bytes:
        return png_bytes(-middle_plane(self.contours, self.contours.shape))


def segment_hierarchy(
    image: ArrayLike,
    *,
    contours: Contours = None,
    channel_axis: ChannelAxis = "auto",
    max_pixels: int | None = WORKING_PIXELS,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Hierarchy:
    """Find all segmentations of an image or a volume at once, from fine to coarse.

    Local contours are averaged over scales, and the gradients of the normalized cut's
    eigenvectors are added. The watershed of that map gives the finest regions, which then merge,
    weakest boundary first.

    Parameters
    ----------
    image, contours, channel_axis, max_pixels, rng, n_threads, progress
        As in `segment`.

    Returns
    -------
    Hierarchy

    References
    ----------
    Arbeláez, Maire, Fowlkes and Malik, "Contour detection and hierarchical image segmentation",
    PAMI 2011.

    Examples
    --------
    >>> stripes = np.repeat([[0, 0.4, 1]], 20, axis=1).repeat(40, axis=0)
    >>> segment_hierarchy(stripes).cut(n_segments=3)[20, 10::20]
    array([1, 2, 3], dtype=int32)
    """
    context = make_context(n_threads, progress)
    seed = as_seed(rng)
    checked = as_image(image, channel_axis, None, context)
    grid = fitted(checked.grid, max_pixels)
    scene = Scene.of(checked, contours, grid, SCALES, context.stage(0, 0.6))
    combined = globalized(scene.contours, seed, context.stage(0.6, 0.9))
    return build_hierarchy(scene, combined, context)


def globalized(
    contours: NDArray[np.float32], seed: int, context: _core.Context
) -> NDArray[np.float32]:
    """Mix in the eigenvectors' gradients, each weighted by ``value ** -0.5`` as in gPb."""
    grid = grid_of(contours)
    small = pooled(contours, scaled(grid, _SPECTRAL_SCALE) if contours.size > 10_000 else grid)
    graph = contour_graph(small, None, context.stage(0, 0.1)).compiled()
    embedding = embed(graph, min(_N_VECTORS, small.size), seed, context.stage(0.1, 1), tol=TOL)
    # The floor caps the weight of a region that its contour closes off completely.
    weights = np.sqrt(small.size / (embedding.values + 1e-5))
    vectors = (embedding.vectors * weights).astype(np.float32).reshape(*small.shape, -1)
    squares = np.zeros(small.shape, np.float32)
    for axis in range(3):
        if small.shape[axis] > 1:
            steps = shifted(vectors, axis, 1) - shifted(vectors, axis, -1)
            squares += np.einsum("...k,...k", steps, steps)
    spectral = _core.resize(np.tanh(np.sqrt(squares) / _GRADIENT_UNIT), grid, CORNER, context)
    return contours + np.float32(_SPECTRAL_SHARE) * (spectral - contours)


def build_hierarchy(
    scene: Scene, contours: NDArray[np.float32], context: _core.Context
) -> Hierarchy:
    """Flood a map of the scene's size, and merge the basins."""
    regions = basins(contours, np.zeros(scene.grid, np.int32), context)
    colours = colour_cue(regions, scene.pixels)
    regions = scene.snap(regions, context)
    contours = _core.resize(contours, scene.image.grid, CORNER, context)
    merges = merge(regions, contours, [colours], context)
    levels = _core.draw_levels(regions, merges.pairs, merges.levels, context)
    levels.flags.writeable = False
    context.report(1)
    return Hierarchy(levels.reshape(scene.image.shape), regions.reshape(scene.image.shape), merges)
