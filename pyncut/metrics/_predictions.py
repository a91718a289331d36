"""Telling the kinds of prediction apart, and reading a stored hierarchy back as one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut._checks import as_number
from pyncut._grids import fill_from_nearest
from pyncut.metrics._inputs import HierarchyLike, Prediction, as_images, as_labels, as_map


class ClosedContours:
    """The hierarchy that a stored map of closed contours describes, so that it can be scored.

    Parameters
    ----------
    contours : array of shape (rows, cols), in [0, 1]
        The level up to which each contour lasts.
    double_size : bool
        Whether the map is a ``ucm2`` of BSDS500: of shape ``(2 * rows + 1, 2 * cols + 1)``, with
        the contours between the pixels. That gives the regions exactly. At the image's own size
        the contours hide a few pixels, and these join the nearest region.

    Examples
    --------
    >>> ClosedContours([[0.0, 0.5, 0.0]]).cut(level=0.25)
    array([[1, 1, 2]], dtype=int32)
    """

    def __init__(self, contours: ArrayLike, *, double_size: bool = False) -> None:
        self._map = as_map(contours, "contours")
        self._double_size = double_size
        if double_size and any(length % 2 == 0 or length < 3 for length in self._map.shape):
            raise ValueError(
                f"a double-size map has shape (2 * rows + 1, 2 * cols + 1), got {self._map.shape}"
            )

    @property
    def contours(self) -> NDArray[np.floating]:
        """The contours at the image's size."""
        return self._map[2::2, 2::2] if self._double_size else self._map

    def cut(self, *, level: float) -> NDArray[np.int32]:
        """Return the regions that the contours above `level` enclose, as labels from 1."""
        from scipy import ndimage

        is_open = self._map <= as_number(level, "level")
        # Contours between pixels have no diagonal steps, but those on pixels may.
        structure = np.ones((3, 3)) if self._double_size else None
        labels: NDArray[np.int32] = np.empty(is_open.shape, np.int32)
        n_regions = ndimage.label(is_open, structure, output=labels)
        if self._double_size:
            return labels[1::2, 1::2]
        if n_regions == 0:
            return np.ones_like(labels)
        # A contour lies on the pixel above or left of the boundary, so an open pixel vouches for
        # its right, lower and lower-right neighbours.
        padded = np.pad(labels, ((1, 0), (1, 0)))
        for neighbour in (padded[:-1, 1:], padded[1:, :-1], padded[:-1, :-1]):
            np.maximum(labels, neighbour, out=labels)
        return labels if labels.all() else fill_from_nearest(labels, labels > 0)


def read_prediction(
    prediction: Prediction, shape: tuple[int, ...]
) -> HierarchyLike | NDArray[np.floating] | list[NDArray[Any]]:
    """Return a hierarchy, a soft map or a list of levels, for an image of the given `shape`."""
    if isinstance(prediction, HierarchyLike):
        _check_shape(np.shape(prediction.contours), shape)
        return prediction
    images = as_images(prediction, "prediction")
    first = images[0]
    is_map = len(images) == 1 and first.ndim == 2 and first.dtype.kind == "f"
    if is_map and first.shape == tuple(2 * length + 1 for length in shape):
        return ClosedContours(first, double_size=True)
    _check_shape(first.shape, shape)
    if is_map:
        return as_map(first, "prediction")
    return as_labels(images, "a list of predictions" if len(images) > 1 else "prediction")


def _check_shape(got: tuple[int, ...], shape: tuple[int, ...]) -> None:
    if got != shape:
        hint = "; a 3-D array is a volume, so give levels or annotators as a list"
        raise ValueError(
            f"the prediction has shape {got}, but the truth has shape {shape}"
            + hint * (len(got) != len(shape))
        )
