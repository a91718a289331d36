"""The region benchmark: covering, the probabilistic Rand index and the variation of information."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._runtime import Progress, make_context
from pyncut.metrics._inputs import (
    Images,
    Prediction,
    Thresholds,
    as_labels,
    as_thresholds,
    list_positions,
    score_each,
)
from pyncut.metrics._predictions import read_prediction
from pyncut.metrics._scores import RegionMeasure, RegionScores


def covering(labels: ArrayLike, truths: Images) -> float:
    """Return how well the regions of `labels` cover the true ones, from 0 to 1 (best).

    Each true region is given its best intersection over union with any region of `labels`, and
    these are averaged, weighted by area, over all truths.

    Parameters
    ----------
    labels : integer array of shape (rows, cols) or (planes, rows, cols)
        Every value is a region, 0 included.
    truths : integer array of the same shape, or a list of them
        One per annotator.

    Examples
    --------
    >>> covering([[1, 1, 1, 1]], [[1, 1, 2, 2]])
    0.5
    """
    return _score_one(labels, truths).covering.ods


def rand_index(labels: ArrayLike, truths: Images) -> float:
    """Return the probabilistic Rand index (PRI), from 0 to 1 (best).

    It is the share of pixel pairs on which `labels` and a truth agree whether they lie in one
    region, averaged over the truths. The arguments are those of `covering`.

    Examples
    --------
    >>> round(rand_index([[1, 1, 1, 1]], [[1, 1, 2, 2]]), 3)
    0.333
    """
    return _score_one(labels, truths).rand_index.ods


def variation_of_information(labels: ArrayLike, truths: Images) -> float:
    """Return the variation of information (VI) in bits; 0 is best.

    It is ``H(labels | truth) + H(truth | labels)``, averaged over the truths. The arguments are
    those of `covering`.

    Examples
    --------
    >>> variation_of_information([[1, 1, 1, 1]], [[1, 1, 2, 2]])
    1.0
    """
    return _score_one(labels, truths).variation_of_information.ods


def region_scores(
    prediction: Prediction,
    truths: Images,
    *,
    thresholds: Thresholds = 99,
    progress: Progress = None,
) -> RegionScores:
    """Score the segmentations of one image by covering, PRI and VI, at every level.

    Parameters
    ----------
    prediction : array, list of arrays or hierarchy
        A label image, a list with one per level, a hierarchy, or a double-size ``ucm2`` map.
    truths : integer array of shape (rows, cols) or (planes, rows, cols), or a list of them
        One per annotator. A 3-D array is one volume, here and in `prediction`.
    thresholds : int or list of float
        The ascending levels at which to cut a hierarchy, or how many to spread evenly: 99 gives
        0.01 to 0.99.
    progress : callable, optional
        Hears the share of the work that is done, and cancels it by raising.

    Returns
    -------
    RegionScores

    See Also
    --------
    region_benchmark : The same for a data set.

    Examples
    --------
    >>> region_scores([[[1, 2, 3, 4]], [[1, 1, 2, 2]]], [[5, 5, 7, 7]]).covering.curve
    array([0.5, 1. ])
    """
    context = make_context(1, progress)
    drawn = as_labels(truths, "truths")
    steps = as_thresholds(thresholds)
    found = read_prediction(prediction, drawn[0].shape)
    if isinstance(found, np.ndarray):
        raise TypeError(
            f"a prediction of dtype {found.dtype} is a soft map, which has no regions; pass "
            "integer labels, or ClosedContours(prediction) if its contours are closed"
        )
    levels: Iterable[NDArray[Any]]
    if isinstance(found, list):
        steps, levels = list_positions(found), found
    else:
        levels = (found.cut(level=step) for step in steps.tolist())

    true_runs = [_as_runs(each) for each in drawn]
    area = len(drawn) * drawn[0].size
    values = np.empty((3, 1, len(steps)))
    best_covered = np.zeros(1)
    for index, labels in enumerate(levels):
        runs = _as_runs(labels)
        per_truth, rand, variation = zip(*map(runs.compare, true_runs), strict=True)
        covered = np.concatenate(per_truth)
        best_covered = np.maximum(best_covered, covered)
        values[:, 0, index] = covered.sum() / area, np.mean(rand), np.mean(variation)
        context.report((index + 1) / len(steps))

    return RegionScores(
        covering=RegionMeasure(steps, values[0], np.array([float(area)])),
        rand_index=RegionMeasure(steps, values[1], np.ones(1)),
        variation_of_information=RegionMeasure(steps, values[2], np.ones(1), lower_is_better=True),
        best_coverings=np.array([best_covered.sum() / area]),
    )


def region_benchmark(
    predictions: Iterable[Prediction],
    truths: Iterable[Images],
    *,
    thresholds: Thresholds = 99,
    progress: Progress = None,
) -> RegionScores:
    """Score the segmentations of a data set by covering, PRI and VI.

    Parameters
    ----------
    predictions, truths : iterable
        For each image, what `region_scores` takes. Generators keep one image in memory.
    thresholds, progress
        As in `region_scores`.

    Returns
    -------
    RegionScores

    Examples
    --------
    >>> truth = np.array([[1, 1, 2, 2]])
    >>> region_benchmark([truth, np.ones_like(truth)], [truth, truth]).covering.ods
    0.75
    """
    score = functools.partial(region_scores, thresholds=thresholds)
    return RegionScores.pool(score_each(score, predictions, truths, make_context(1, progress)))


def _score_one(labels: ArrayLike, truths: Images) -> RegionScores:
    images = as_labels(labels, "labels")
    if len(images) > 1:
        raise ValueError(f"labels must be one label image, got {len(images)}; use region_scores")
    return region_scores(images, truths)


def _as_runs(labels: NDArray[Any]) -> _core.LabelRuns:
    if labels.min() < 0 or int(labels.max()) > labels.size:
        labels = np.unique(labels, return_inverse=True)[1]
    return _core.LabelRuns(np.ascontiguousarray(labels, dtype=np.int32))
