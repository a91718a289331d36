"""The results of the benchmarks, and how the figures of a data set follow from its images'."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class OperatingPoint:
    """A point of a precision-recall curve. `f` is the harmonic mean of the two."""

    threshold: float
    recall: float
    precision: float
    f: float


@dataclass(frozen=True, eq=False, repr=False)
class BoundaryScores:
    """Boundary precision and recall of one image or of many.

    Attributes
    ----------
    thresholds : array of shape (n_levels,)
        For a list of segmentations, their numbers from 1.
    counts : integer array of shape (n_images, n_levels, 4)
        Matched true pixels, all true pixels, matched detected pixels and all detected pixels.
    """

    thresholds: Floats
    counts: NDArray[np.int64]

    @classmethod
    def pool(cls, scores: Iterable[BoundaryScores]) -> BoundaryScores:
        """Join the scores of several images, or sets of images, into those of one data set."""
        parts = list(scores)
        thresholds = _shared_thresholds([part.thresholds for part in parts])
        return cls(thresholds, np.concatenate([part.counts for part in parts]))

    @property
    def n_images(self) -> int:
        """How many images were scored."""
        return len(self.counts)

    @property
    def recall(self) -> Floats:
        """Recall at each threshold, over the pixels of all images."""
        return _recall_and_precision(self.counts.sum(axis=0))[0]

    @property
    def precision(self) -> Floats:
        """Precision at each threshold, over the pixels of all images; 0 if none is detected."""
        return _recall_and_precision(self.counts.sum(axis=0))[1]

    @property
    def f(self) -> Floats:
        """The F-measure at each threshold."""
        return _f_measure(self.recall, self.precision)

    @property
    def best(self) -> OperatingPoint:
        """The point of greatest F on the curve, drawn straight from threshold to threshold."""
        n_levels = len(self.thresholds)
        places = np.arange(99 * (n_levels - 1) + 1) / 99  # 100 points a stretch, ends included.
        threshold, recall, precision = (
            np.interp(places, np.arange(n_levels), values)
            for values in (self.thresholds, self.recall, self.precision)
        )
        points = np.column_stack([threshold, recall, precision, _f_measure(recall, precision)])
        return OperatingPoint(*points[points[:, 3].argmax()].tolist())

    @property
    def per_image(self) -> list[OperatingPoint]:
        """The `best` point of each image on its own."""
        return [replace(self, counts=counts[np.newaxis]).best for counts in self.counts]

    @property
    def ods(self) -> float:
        """F at the one threshold that is best for the data set (optimal data-set scale)."""
        return self.best.f

    @property
    def ois(self) -> float:
        """F of all pixels, with each image at its own best threshold (optimal image scale)."""
        chosen = _f_measure(*_recall_and_precision(self.counts)).argmax(axis=1)
        pooled = self.counts[np.arange(self.n_images), chosen].sum(axis=0)
        return float(_f_measure(*_recall_and_precision(pooled)))

    @property
    def ap(self) -> float:
        """Average precision: the area under the curve, over the recalls that it reaches."""
        recall, first = np.unique(self.recall, return_index=True)
        if len(recall) < 2:
            return 0.0
        heights = np.interp(np.arange(101) / 100, recall, self.precision[first], left=0, right=0)
        return float(heights.sum() / 100)

    def __repr__(self) -> str:
        figures = f"ods={self.ods:.4f}, ois={self.ois:.4f}, ap={self.ap:.4f}"
        return f"BoundaryScores({figures}, n_images={self.n_images})"


@dataclass(frozen=True, eq=False, repr=False)
class RegionMeasure:
    """One measure of region agreement, for each image and level.

    Attributes
    ----------
    thresholds : array of shape (n_levels,)
        For a list of segmentations, their numbers from 1.
    values : array of shape (n_images, n_levels)
    weights : array of shape (n_images,)
        What an image counts for: in covering the area of all its truths, and otherwise 1.
    lower_is_better : bool
    """

    thresholds: Floats
    values: Floats
    weights: Floats
    lower_is_better: bool = False

    @classmethod
    def pool(cls, measures: Iterable[RegionMeasure]) -> RegionMeasure:
        """Join the values of several images, or sets of images, into those of one data set."""
        parts = list(measures)
        return cls(
            _shared_thresholds([part.thresholds for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.weights for part in parts]),
            parts[0].lower_is_better,
        )

    @property
    def curve(self) -> Floats:
        """The data set's value at each level."""
        return np.average(self.values, axis=0, weights=self.weights)

    @property
    def threshold(self) -> float:
        """The one level that is best for the data set."""
        return float(self.thresholds[self._best_level(self.curve)])

    @property
    def per_image(self) -> Floats:
        """The value of each image at its own best level."""
        return self.values[np.arange(len(self.values)), self._best_level(self.values)]

    @property
    def ods(self) -> float:
        """The value at `threshold` (optimal data-set scale)."""
        return float(self.curve[self._best_level(self.curve)])

    @property
    def ois(self) -> float:
        """The value with each image at its own best level (optimal image scale)."""
        return float(np.average(self.per_image, weights=self.weights))

    def _best_level(self, values: Floats) -> NDArray[np.intp]:
        return np.asarray((-values if self.lower_is_better else values).argmax(axis=-1))

    def __repr__(self) -> str:
        figures = f"ods={self.ods:.4f}, ois={self.ois:.4f}"
        return f"RegionMeasure({figures}, threshold={self.threshold:g})"


@dataclass(frozen=True, eq=False, repr=False)
class RegionScores:
    """Covering, PRI and VI of one image or of many. Each measure chooses its own level.

    Attributes
    ----------
    covering, rand_index, variation_of_information : RegionMeasure
    best_coverings : array of shape (n_images,)
        Each image's covering when every true region may choose its own level.
    """

    covering: RegionMeasure
    rand_index: RegionMeasure
    variation_of_information: RegionMeasure
    best_coverings: Floats

    @classmethod
    def pool(cls, scores: Iterable[RegionScores]) -> RegionScores:
        """Join the scores of several images, or sets of images, into those of one data set."""
        parts = list(scores)
        return cls(
            RegionMeasure.pool(part.covering for part in parts),
            RegionMeasure.pool(part.rand_index for part in parts),
            RegionMeasure.pool(part.variation_of_information for part in parts),
            np.concatenate([part.best_coverings for part in parts]),
        )

    @property
    def n_images(self) -> int:
        """How many images were scored."""
        return len(self.best_coverings)

    @property
    def best_covering(self) -> float:
        """The data set's covering when every true region may choose its own level."""
        return float(np.average(self.best_coverings, weights=self.covering.weights))

    def __repr__(self) -> str:
        lines = [
            f"{name}={getattr(self, name)}"
            for name in ("covering", "rand_index", "variation_of_information")
        ]
        lines += [f"best_covering={self.best_covering:.4f}", f"n_images={self.n_images}"]
        return "RegionScores(\n" + "".join(f"    {line},\n" for line in lines) + ")"


def _recall_and_precision(counts: NDArray[Any]) -> tuple[Floats, Floats]:
    shares = counts[..., 0::2] / np.maximum(counts[..., 1::2], 1)
    return shares[..., 0], shares[..., 1]


def _f_measure(recall: Floats, precision: Floats) -> Floats:
    total = recall + precision
    return 2 * recall * precision / np.where(total > 0, total, 1.0)


def _shared_thresholds(thresholds: Sequence[Floats]) -> Floats:
    if not thresholds:
        raise ValueError("there are no images to score")
    first = thresholds[0]
    for index, other in enumerate(thresholds):
        if not np.array_equal(other, first):
            raise ValueError(
                f"all images must be scored at the same levels, but image 0 has {len(first)} from "
                f"{first[0]:g} and image {index} has {len(other)} from {other[0]:g}"
            )
    return first
