"""The boundary benchmark: precision and recall of contour pixels, within a tolerance."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._checks import as_number
from pyncut._labels import label_boundaries
from pyncut._runtime import Progress, make_context, require_memory
from pyncut.metrics._inputs import (
    HierarchyLike,
    Images,
    Prediction,
    Thresholds,
    as_labels,
    as_map,
    as_thresholds,
    list_positions,
    score_each,
)
from pyncut.metrics._predictions import read_prediction
from pyncut.metrics._scores import BoundaryScores

_BYTES_PER_LINK = 64  # In the list of links, with its slack, and as an arc from each end.


def boundary_scores(
    prediction: Prediction,
    truths: Images,
    *,
    thresholds: Thresholds = 99,
    tolerance: float | None = None,
    relative_tolerance: float = 0.0075,
    thin: bool = True,
    n_threads: int | None = None,
    progress: Progress = None,
) -> BoundaryScores:
    """Score the boundaries found in one image against those that people drew.

    At each threshold the pixels at or above it are thinned, and matched one to one with each
    truth in turn: as many pairs as the tolerance allows, and of such matchings the shortest.
    Recall is the share of true pixels that are matched. Precision is the share of detected
    pixels that are matched in at least one truth.

    Parameters
    ----------
    prediction : array, list of arrays or hierarchy
        The dtype says what an array is. Floats in [0, 1] are a soft map, which should be thin
        already, or a double-size ``ucm2`` map. Integers are a label image, and booleans mark
        boundary pixels; a list of either has one per level. Of a hierarchy, ``.contours`` is used.
    truths : array of shape (rows, cols), or a list of them
        One per annotator: a label image, or boolean boundary pixels, which are used as they are.
        Volumes are refused.
    thresholds : int or list of float
        Ascending thresholds, or how many to spread evenly: 99 gives 0.01 to 0.99. Only for maps.
    tolerance : float, optional
        The greatest distance of a pair, in pixels. It overrides `relative_tolerance`.
    relative_tolerance : float
        The same, as a share of the image's diagonal.
    thin : bool
        Whether to thin the detected pixels before matching.
    n_threads : int, optional
        By default, all that this process may use.
    progress : callable, optional
        Hears the share of the work that is done, and cancels it by raising.

    Returns
    -------
    BoundaryScores
        ``.ods`` is the best F over the thresholds.

    See Also
    --------
    boundary_benchmark : The same for a data set.

    Examples
    --------
    >>> truth = np.repeat([[1] * 10 + [2] * 10], 20, axis=0)
    >>> boundary_scores(np.roll(truth, 2, axis=1), truth, tolerance=2.5).best
    OperatingPoint(threshold=1.0, recall=1.0, precision=0.5, f=0.6666666666666666)
    """
    context = make_context(n_threads, progress)
    drawn = as_labels(truths, "truths")
    if drawn[0].ndim == 3:
        raise ValueError(
            f"boundaries are scored in 2-D only, but truths has shape {drawn[0].shape}; "
            "give annotators as a list, or score a volume with region_scores"
        )
    shape = n_rows, n_cols = drawn[0].shape
    max_distance = _max_distance(tolerance, relative_tolerance, shape)
    steps = as_thresholds(thresholds)

    found = read_prediction(prediction, shape)
    if isinstance(found, HierarchyLike):
        found = as_map(found.contours, "the hierarchy's contours")
    if isinstance(found, list):
        steps = list_positions(found)
        levels = [_outline(each, thin, context) for each in found]
    else:
        # Rounded as the map is, or a float32 0.7 would fall short of the threshold 0.7.
        rounded = steps.astype(found.dtype).astype(np.float64)
        strength = np.ascontiguousarray(found, dtype=np.float64)
        levels = _core.boundary_pixels(strength, rounded, thin, context)
    true_pixels = [_outline(each, each.dtype != bool, context) for each in drawn]

    n_detected = [len(level) for level in levels]
    n_true = sum(map(len, true_pixels))
    density = min(sum(n_detected) / (n_rows * n_cols), 1.0)
    reach = min(math.pi * max_distance**2, n_rows * n_cols)
    require_memory(
        _BYTES_PER_LINK * n_true * reach * density,
        f"matching within {max_distance:.1f} pixels",
        "lower the tolerance, or score smaller images",
    )
    hits, recalled = _core.match_boundaries(
        levels, true_pixels, n_rows, n_cols, max_distance, context
    )
    context.report(1.0)
    counts = np.column_stack([recalled, np.full(len(levels), n_true), hits, n_detected])
    return BoundaryScores(steps, counts[np.newaxis])


def boundary_benchmark(
    predictions: Iterable[Prediction],
    truths: Iterable[Images],
    *,
    thresholds: Thresholds = 99,
    tolerance: float | None = None,
    relative_tolerance: float = 0.0075,
    thin: bool = True,
    n_threads: int | None = None,
    progress: Progress = None,
) -> BoundaryScores:
    """Score the boundaries found in a data set: ODS, OIS, AP and the precision-recall curve.

    Parameters
    ----------
    predictions, truths : iterable
        For each image, what `boundary_scores` takes. Generators keep one image in memory.
    thresholds, tolerance, relative_tolerance, thin, n_threads, progress
        As in `boundary_scores`.

    Returns
    -------
    BoundaryScores

    Examples
    --------
    >>> truth = np.repeat([[1] * 10 + [2] * 10], 20, axis=0)
    >>> boundary_benchmark([truth, np.ones_like(truth)], [truth, truth]).recall
    array([0.5])
    """
    score = functools.partial(
        boundary_scores,
        thresholds=thresholds,
        tolerance=tolerance,
        relative_tolerance=relative_tolerance,
        thin=thin,
        n_threads=n_threads,
    )
    context = make_context(n_threads, progress)
    return BoundaryScores.pool(score_each(score, predictions, truths, context))


def _max_distance(tolerance: float | None, relative: float, shape: tuple[int, ...]) -> float:
    diagonal = math.hypot(*shape)
    name, value, unit = "tolerance", tolerance, 1.0
    if tolerance is None:
        name, value, unit = "relative_tolerance", relative, diagonal
    distance = as_number(value, name) * unit
    if distance < 0:
        raise ValueError(f"{name} must be at least 0, got {value}")
    return min(distance, diagonal)


def _outline(image: NDArray[Any], thin: bool, context: _core.Context) -> NDArray[np.int32]:
    """List the boundary pixels of a label image, or the marked pixels of a boolean one."""
    marked = image if image.dtype == bool else label_boundaries(image)
    strength = np.ascontiguousarray(marked, dtype=np.float64)
    return _core.boundary_pixels(strength, np.ones(1), thin, context)[0]
