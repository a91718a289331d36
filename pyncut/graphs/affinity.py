"""The intervening-contour affinity."""

from __future__ import annotations

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_contour_map, as_positive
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
    radius = as_positive(radius, "radius")
    if radius < 1:
        raise ValueError(f"radius must be at least 1, or no pixels are linked; got {radius}")
    strengths, unit = as_contour_map(contours)
    share = 0.1 if sigma is None else as_positive(sigma, "sigma") / unit
    return link_pixels(strengths, radius, share, context)


def link_pixels(
    contours: NDArray[np.float32], radius: float, sigma: float, context: _core.Context
) -> GridGraph:
    """Build the graph from checked arguments. An infinite contour cuts all links through it."""
    reaches = [min(int(radius), extent - 1) for extent in contours.shape]
    box = math.prod(2 * reach + 1 for reach in reaches)
    ball = (2, math.pi, 4.19)[contours.ndim - 1] * min(radius, 1e9) ** contours.ndim
    require_memory(
        contours.size * (2 * min(box, ball) + 8 * 3**contours.ndim),
        f"a graph of radius {radius:g} on a grid of shape {contours.shape}",
        "use a smaller radius or a smaller map",
    )
    offsets = _offsets_within(radius, tuple(reaches))
    offsets = offsets[np.argsort(flat_offsets(offsets, contours.shape), kind="stable")]

    missing = 3 - contours.ndim
    weights = _core.intervening_contour_affinity(
        contours.reshape((1,) * missing + contours.shape),
        sigma,
        [[0] * missing + offset for offset in offsets.tolist()],
        context,
    )
    offsets.flags.writeable = weights.flags.writeable = False
    return GridGraph(contours.shape, offsets, weights)


@functools.lru_cache(maxsize=8)
def _offsets_within(radius: float, reaches: tuple[int, ...]) -> NDArray[np.intp]:
    """Return one of each pair of opposite offsets: those in the second half of the box."""
    box = np.indices([2 * reach + 1 for reach in reaches]).reshape(len(reaches), -1).T
    half = box[len(box) // 2 + 1 :] - reaches
    within: NDArray[np.intp] = half[np.sqrt((half**2).sum(axis=1)) <= radius]
    return within
