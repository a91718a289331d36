"""Segmenting an image by normalized cuts."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_count, as_seed, check_choice
from pyncut._grids import WORKING_PIXELS, Grid, fill_from_nearest, fitted, pooled
from pyncut._image import ChannelAxis, Image, as_image
from pyncut._runtime import Progress, make_context
from pyncut.graphs.convert import compile_graph
from pyncut.segmentation.merging import Cue, Merges, basins, colour_cue, merge
from pyncut.segmentation.scene import TOL, Contours, Scene, contour_graph
from pyncut.spectral.embedding import embed

# Chosen on BSDS500 val.
_SCALES = (1.0, 0.6)
_DEFAULT_CLASSES = 8
_MOST_CLASSES = 12  # Further eigenvectors cost time, and mostly cut through plain areas.
_CLASS_POWER = 0.5
_DAM_HEIGHT = 0.05
_LEVEL = 0.3  # Without a count, boundaries up to this strength are removed.
_SPECK_AREA = 10  # Pixels. Smaller pieces are used only if the count calls for them.
_CRUMB_AREA = 32


def segment(
    image: ArrayLike,
    n_segments: int | None = None,
    *,
    method: Literal["ncut"] = "ncut",
    mask: ArrayLike | None = None,
    contours: Contours = None,
    channel_axis: ChannelAxis = "auto",
    max_pixels: int | None = WORKING_PIXELS,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> NDArray[np.int32]:
    """Divide an image or a volume into connected segments.

    A multiclass normalized cut divides the pixels' intervening-contour graph. Such a cut favours
    classes of like size, so it would carve up a plain sky before it set a small bird apart. Its
    classes are therefore split along the contours, and the pieces merged again, weakest boundary
    first, with the cut's own boundaries counting as stronger.

    Parameters
    ----------
    image : array
        Grey, RGB(A) or with any channels, of any real dtype and range.
    n_segments : int, optional
        Exactly this many. By default, as many as have clear boundaries.
    method : {"ncut"}
    mask : array of bool, optional
        True where pixels take part. The others may hold anything, even NaN. If the mask is in
        several pieces, a segment may be too.
    contours : {"learned", "energy"}, ContourModel or array, optional
        A `method` of `detect_contours`, or a non-negative map of the image's shape, in any unit.
    channel_axis : int, None or "auto"
        As in `detect_contours`.
    max_pixels : int or None
        A larger image is solved at this size, and its boundaries are then put on the full-size
        edges. None solves on every pixel.
    rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    array of int32
        Labels from 1, and 0 outside `mask`; of the image's shape without its channels.

    References
    ----------
    Yu and Shi, "Multiclass spectral clustering", ICCV 2003.

    Examples
    --------
    >>> image = np.zeros((40, 60))
    >>> image[10:30, 20:40] = 1
    >>> np.bincount(segment(image, 2).ravel())
    array([   0, 2000,  400])
    """
    context = make_context(n_threads, progress)
    check_choice(method, "method", ("ncut",))
    count = None if n_segments is None else as_count(n_segments, "n_segments")
    seed = as_seed(rng)
    checked = as_image(image, channel_axis, mask, context)
    grid, included = _working_grid(checked, count or 1, max_pixels)
    scene = Scene.of(checked, contours, grid, _SCALES, context.stage(0, 0.2))
    solved = included if checked.mask is None else _main_pieces(included, count, context)

    n_classes = min(count or _DEFAULT_CLASSES, _MOST_CLASSES, int(solved.sum()))
    classes = _cut(scene, solved, n_classes, seed, context.stage(0.2, 0.9))
    speck_area = min(_SPECK_AREA, int(solved.sum()) // (8 * (count or 1)))
    regions = _pieces(scene, classes, count or 1, speck_area, context)
    cues = [colour_cue(regions, scene.pixels), _class_cue(regions, classes, n_classes)]
    merges = merge(regions, scene.contours, cues, context, speck_area)
    labels = np.append(merges.groups(count or _natural_count(merges)), np.int32(-1))[regions]

    if (solved != included).any():
        labels = np.where(included, fill_from_nearest(labels, solved), np.int32(-1))
    labels = scene.snap(scene.settle(labels, context), context)
    labels += 1
    context.report(1)
    return checked.uncropped(labels)


def _working_grid(
    image: Image, n_segments: int, max_pixels: int | None
) -> tuple[Grid, NDArray[np.bool_]]:
    """Return the grid to solve on, and which of its cells hold an included pixel."""
    grid = fitted(image.grid, max_pixels)
    included = np.ones(grid, bool) if image.mask is None else pooled(image.mask, grid)
    if n_segments > (n_cells := int(included.sum())):
        scaling = "" if grid == image.grid else " once scaled down; raise max_pixels"
        raise ValueError(
            f"n_segments is {n_segments}, but there are only {n_cells} pixels to divide{scaling}"
        )
    return grid, included


def _main_pieces(
    included: NDArray[np.bool_], count: int | None, context: _core.Context
) -> NDArray[np.bool_]:
    """Return the pieces of a mask that get segments of their own: its crumbs must not."""
    pieces = basins(np.zeros(included.shape, np.float32), included.astype(np.int32) - 1, context)
    sizes = np.bincount(pieces[included])
    order = np.argsort(-sizes, kind="stable")
    n_large = int(np.count_nonzero(sizes >= min(0.01 * sizes.max(), _CRUMB_AREA)))
    n_needed = 1 + int(np.searchsorted(np.cumsum(sizes[order]), count or 1))
    return np.isin(pieces, order[: max(n_large, n_needed)][:count])


def _cut(
    scene: Scene, solved: NDArray[np.bool_], n_classes: int, seed: int, context: _core.Context
) -> NDArray[np.int32]:
    """Return each solved pixel's class in the normalized cut, and -1 for the others."""
    early = context.stage(0, 0.05)
    if solved.all():
        graph = contour_graph(scene.contours, None, early).compiled()
    else:
        nodes = np.flatnonzero(solved)
        matrix = contour_graph(scene.contours, solved, early).tocsr(n_threads=context.n_threads)
        graph = compile_graph(matrix[nodes][:, nodes], early)
    vectors = embed(graph, n_classes, seed, context.stage(0.05, 0.8), tol=TOL).vectors
    classes = np.full(scene.grid, -1, np.int32)
    classes[solved], _ = _core.discretize(graph, vectors, n_classes, seed, context.stage(0.8, 1))
    return classes


def _pieces(
    scene: Scene, classes: NDArray[np.int32], least: int, speck_area: int, context: _core.Context
) -> NDArray[np.int32]:
    """Split the classes along the contours, and by ever finer tiles while pieces are too few."""
    # On a ridge the cut may run beside the crest, and would leave slivers between the two.
    dam_height = _DAM_HEIGHT * float(scene.contours.max())
    regions = basins(scene.contours, classes, context, dam_height)
    side = max(scene.grid)
    while side > 1 and np.count_nonzero(np.bincount(regions[regions >= 0]) >= speck_area) < least:
        side //= 2
        # Tiles that touch differ in parity, which is all that the watershed needs to see.
        parity = (np.indices(scene.grid, np.int32) // side).sum(axis=0, dtype=np.int32) % 2
        height = dam_height if side > 8 else np.inf
        regions = basins(scene.contours, 2 * classes + parity, context, height)
    return regions


def _natural_count(merges: Merges) -> int:
    """Count the regions above `_LEVEL`, or above a wide gap in the levels below it.

    A photo's levels have no such gap. Many small cells on a plain ground do, and a fixed level
    would keep some of them and drop the others.
    """
    levels = np.append(np.float32(0), merges.levels[merges.levels <= _LEVEL])
    gaps = np.flatnonzero(levels[1:] > 2 * np.maximum(levels[:-1], _LEVEL / 5))
    return merges.count_at(levels[gaps[-1]] if len(gaps) else _LEVEL)


def _class_cue(regions: NDArray[np.int32], classes: NDArray[np.int32], n_classes: int) -> Cue:
    """Describe regions by their shares of each class, so that two pure classes are 1 apart."""
    inside = regions >= 0
    pairs = regions[inside].astype(np.intp) * n_classes + classes[inside]
    counts = np.bincount(pairs, minlength=(regions.max() + 1) * n_classes).reshape(-1, n_classes)
    return Cue(counts / counts.sum(axis=1, keepdims=True) / np.sqrt(2), 1.0, _CLASS_POWER)
