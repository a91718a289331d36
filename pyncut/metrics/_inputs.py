"""What the scores accept: maps, label images, hierarchies, thresholds and whole data sets."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_count, as_real_array

Guess = TypeVar("Guess")
Truth = TypeVar("Truth")
Scores = TypeVar("Scores")


@runtime_checkable
class HierarchyLike(Protocol):
    """Nested segmentations of one image, such as those of `pyncut.segment_hierarchy`."""

    @property
    def contours(self) -> NDArray[np.floating]:
        """Closed contours in [0, 1], of the image's shape."""

    def cut(self, *, level: float) -> NDArray[np.integer]:
        """Return the label image at a level of `contours`."""


Images = ArrayLike | Sequence[ArrayLike]
Prediction = HierarchyLike | Images
Thresholds = int | Sequence[float] | NDArray[np.floating]


def as_images(value: Images, name: str) -> list[NDArray[Any]]:
    """Return one image or volume, or a list of them, as a list. An array is never a list."""
    is_list = isinstance(value, list | tuple) and value and np.ndim(value[0]) >= 2
    parts: Any = value if is_list else [value]
    images = [as_real_array(each, name) for each in parts]
    for image in images:
        if image.ndim not in (2, 3):
            raise ValueError(
                f"{name} must have shape (rows, cols) or (planes, rows, cols), or be a list of "
                f"such arrays, got shape {image.shape}"
            )
        if image.shape[2:] in ((3,), (4,)):
            raise ValueError(
                f"{name} must have one value per pixel, not colours, got shape {image.shape}; "
                "if it is a volume, move its short axis to the front"
            )
        if image.shape != images[0].shape:
            raise ValueError(
                f"{name} must all have one shape, got {images[0].shape} and {image.shape}"
            )
    return images


def as_labels(value: Images, name: str) -> list[NDArray[Any]]:
    """Like `as_images`, for arrays of integers or booleans."""
    images = as_images(value, name)
    for image in images:
        if image.dtype.kind == "f":
            raise TypeError(
                f"{name} must hold integer labels, got dtype {image.dtype}; "
                "convert with .astype(int) if the values are labels"
            )
    return images


def as_map(value: ArrayLike, name: str) -> NDArray[np.floating]:
    """Return a 2-D array of floats in [0, 1]."""
    array = as_real_array(value, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, cols), got {array.shape}")
    low, high = array.min(), array.max()
    if not (low >= 0 and high <= 1):
        raise ValueError(
            f"{name} is read as a contour map, so it must lie in [0, 1], got {low:g} to {high:g}; "
            "scale it, or give it an integer dtype if it holds labels"
        )
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def as_thresholds(thresholds: Thresholds) -> NDArray[np.float64]:
    """Return ascending thresholds. A count spreads that many evenly between 0 and 1."""
    if np.ndim(thresholds) == 0:
        count = as_count(thresholds, "thresholds, if not a list,")
        # Rounded as in the original benchmark, since 8-bit maps have values such as 170/255 = 2/3.
        first = 1 / (count + 1)
        return np.linspace(first, 1 - first, count, dtype=np.float64)
    values = as_real_array(thresholds, "thresholds").astype(np.float64)
    if values.ndim != 1 or not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise ValueError(f"thresholds must be a list of ascending numbers, got {thresholds!r}")
    return values


def list_positions(levels: Sized) -> NDArray[np.float64]:
    """Return what stands in for thresholds in a list of levels: their numbers, from 1."""
    return np.arange(1, len(levels) + 1, dtype=np.float64)


def score_each(
    score: Callable[[Guess, Truth], Scores],
    predictions: Iterable[Guess],
    truths: Iterable[Truth],
    context: _core.Context,
) -> list[Scores]:
    """Score a data set, holding one image at a time, and name the image in any error."""
    n_images = next((len(each) for each in (predictions, truths) if isinstance(each, Sized)), 0)
    scores = []
    for index, (prediction, truth) in enumerate(itertools.zip_longest(predictions, truths)):
        if prediction is None or truth is None:
            lacking = "prediction" if prediction is None else "truth"
            raise ValueError(f"predictions and truths must pair up; image {index} has no {lacking}")
        try:
            scores.append(score(prediction, truth))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"image {index}: {error}") from error
        context.report((index + 1) / n_images if n_images else 0.0)
    context.report(1.0)
    return scores
