"""Affinities between nearby pixels: from intervening contours, and from contrast of features."""

from __future__ import annotations

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_contour_map, as_positive, as_real_array
from pyncut._image import ChannelAxis, channels_last
from pyncut._runtime import Progress, make_context, require_memory
from pyncut.graphs.grid import GridGraph, flat_offsets


def intervening_contour_affinity(
    contours: ArrayLike,
    *,
    radius: float = 5,
    sigma: float | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> GridGraph:
    """Link nearby pixels, the more weakly the stronger the contour between them.

    Two pixels at most `radius` apart get the weight ``exp(-m / sigma)``, where m is the largest
    contour value on the line between them, ends included. A diagonal step of the line also counts
    the lesser of the two pixels beside it, so it cannot slip through an 8-connected contour.

    Parameters
    ----------
    contours : (rows, cols) or (planes, rows, cols) array
        Contour strengths, finite and not negative.
    radius : float
        At least 1. The graph takes about ``6.3 * radius**2`` bytes a pixel in 2-D.
    sigma : float, optional
        By default a tenth of the largest contour value.
    n_threads : int, optional
        By default all that the process may use.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    GridGraph

    References
    ----------
    Leung and Malik, "Contour continuity in region based image segmentation", ECCV 1998.

    Examples
    --------
    >>> graph = intervening_contour_affinity([[0, 0, 1, 0]], radius=1, sigma=1)
    >>> graph.tocsr().diagonal(1).round(2)
    array([1.  , 0.37, 0.37], dtype=float32)
    """
    context = make_context(n_threads, progress)
    radius = _as_radius(radius)
    strengths, unit = as_contour_map(contours)
    share = 0.1 if sigma is None else as_positive(sigma, "sigma") / unit
    return link_pixels(strengths, radius, share, context)


def contrast_affinity(
    features: ArrayLike,
    *,
    radius: float = 5,
    sigma: float = 0.1,
    channel_axis: ChannelAxis = "auto",
    n_threads: int | None = None,
    progress: Progress = None,
) -> tuple[GridGraph, GridGraph]:
    """Make nearby pixels attract if their features are alike, and repel if they are not.

    The weight is a difference of two Gaussians of equal area, with widths `sigma` and
    ``3 * sigma``, in the distance between the features. It is 1 for equal features, changes sign
    at ``1.57 * sigma``, and stays at its least, -0.29, from ``2.72 * sigma`` on. Odd items then
    group without being near each other, because they repel the same ground.

    Parameters
    ----------
    features : array
        An image or a volume with any channels, of any real dtype and range. Give an orientation
        as the cosine and sine of twice its angle.
    radius : float
        At least 1. It should reach from the middle of an item to the ground.
    sigma : float
        As a share of the features' range.
    channel_axis, n_threads, progress
        As in `detect_contours`.

    Returns
    -------
    attraction, repulsion : GridGraph
        The positive and the negative weights, to be given to `normalized_cut`.

    References
    ----------
    Yu, "Computational models of perceptual organization", Carnegie Mellon University, 2003.

    Examples
    --------
    >>> attraction, repulsion = contrast_affinity([[0, 0, 1, 0]], radius=1)
    >>> (attraction.tocsr() - repulsion.tocsr()).diagonal(1).round(2)
    array([ 1.  , -0.29, -0.29], dtype=float32)
    """
    context = make_context(n_threads, progress)
    radius, sigma = _as_radius(radius), as_positive(sigma, "sigma")
    array = channels_last(as_real_array(features, "features"), channel_axis)
    shape = array.shape[:-1]
    offsets = _stencil(shape, radius, n_graphs=2)
    # The whole range, since a robust one would clip away the very items that are to pop out.
    low, high = float(array.min()), float(array.max())
    if not math.isfinite(high - low):
        raise ValueError("features must be finite, got NaN or infinity")
    shares = np.subtract(array, low, dtype=float) / (high - low or 1)
    grid = np.ascontiguousarray(shares[(None,) * (3 - len(shape))], np.float32)
    attraction, repulsion = _core.contrast_affinity(grid, sigma, _in_3d(offsets), context)
    attraction.flags.writeable = repulsion.flags.writeable = False
    return GridGraph(shape, offsets, attraction), GridGraph(shape, offsets, repulsion)


def link_pixels(
    contours: NDArray[np.float32], radius: float, sigma: float, context: _core.Context
) -> GridGraph:
    """Build the graph from checked arguments. An infinite contour cuts all links through it."""
    offsets = _stencil(contours.shape, radius, n_graphs=1)
    grid = contours.reshape((1,) * (3 - contours.ndim) + contours.shape)
    weights = _core.intervening_contour_affinity(grid, sigma, _in_3d(offsets), context)
    weights.flags.writeable = False
    return GridGraph(contours.shape, offsets, weights)


def _as_radius(radius: float) -> float:
    radius = as_positive(radius, "radius")
    if radius < 1:
        raise ValueError(f"radius must be at least 1, or no pixels are linked; got {radius}")
    return radius


def _stencil(shape: tuple[int, ...], radius: float, n_graphs: int) -> NDArray[np.intp]:
    """Return the offsets in the kernels' order, if there is memory for their weights."""
    reaches = [min(int(radius), extent - 1) for extent in shape]
    box = math.prod(2 * reach + 1 for reach in reaches)
    ball = (2, math.pi, 4.19)[len(shape) - 1] * min(radius, 1e9) ** len(shape)
    require_memory(
        math.prod(shape) * (2 * n_graphs * min(box, ball) + 8 * 3 ** len(shape)),
        f"a graph of radius {radius:g} on a grid of shape {shape}",
        "use a smaller radius or a smaller map",
    )
    offsets = _offsets_within(radius, tuple(reaches))
    offsets = offsets[np.argsort(flat_offsets(offsets, shape), kind="stable")]
    offsets.flags.writeable = False
    return offsets


def _in_3d(offsets: NDArray[np.intp]) -> list[list[int]]:
    return [[0] * (3 - len(offset)) + offset for offset in offsets.tolist()]


@functools.lru_cache(maxsize=8)
def _offsets_within(radius: float, reaches: tuple[int, ...]) -> NDArray[np.intp]:
    """Return one of each pair of opposite offsets: those in the second half of the box."""
    box = np.indices([2 * reach + 1 for reach in reaches]).reshape(len(reaches), -1).T
    half = box[len(box) // 2 + 1 :] - reaches
    within: NDArray[np.intp] = half[np.sqrt((half**2).sum(axis=1)) <= radius]
    return within
