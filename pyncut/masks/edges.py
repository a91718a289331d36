"""Single masks as edges: the positions at which they turn on, off, on and so forth.

A position counts pixels down each column in turn, as COCO does.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_count, as_real_array

Edges = NDArray[np.int32]
Shape = tuple[int, int]

NO_EDGES: Edges = np.empty(0, np.int32)


def as_shape(shape: Any, name: str = "shape") -> Shape:
    if np.shape(shape) != (2,):
        raise ValueError(f"{name} must be (rows, cols), got {shape!r}")
    rows, cols = (as_count(length, f"each side in {name}") for length in shape)
    if rows * cols >= 2**31:
        raise ValueError(f"{name} may have at most 2**31 - 1 pixels, got {rows:,} x {cols:,}")
    return rows, cols


def as_plane(value: ArrayLike, name: str, shape: Shape | None = None) -> NDArray[Any]:
    """Return a 2-D array, which must have `shape` if that is given."""
    array = as_real_array(value, name)
    if array.ndim != 2 or shape not in (None, array.shape):
        raise ValueError(f"{name} must have shape {shape or '(rows, cols)'}, got {array.shape}")
    as_shape(array.shape, name)
    return array


def array_edges(mask: NDArray[Any], name: str) -> Edges:
    """Return the edges of a 2-D array of booleans, or of zeros and one other value."""
    is_on = mask.astype(bool, copy=False)
    if mask.dtype != bool and not ((mask == mask.max()) == is_on).all() and is_on.any():
        raise ValueError(
            f"{name} must be boolean, or hold 0 and one value above it; threshold a soft mask, "
            "and pass a label image to Masks.from_labels"
        )
    starts, values = _core.column_runs(np.ascontiguousarray(is_on).view(np.uint8))
    changes: NDArray[np.bool_] = np.diff(values != 0, prepend=False)  # True is any byte but 0.
    return starts[changes]


def coco_edges(segmentation: object, shape: Shape | None) -> tuple[Edges, Shape]:
    """Return the edges and the shape of COCO's polygons, or of its plain or compressed runs."""
    if isinstance(segmentation, list | tuple):
        if shape is None:
            raise ValueError("polygons do not tell the image's size; pass shape=(rows, cols)")
        # Some tools leave out the outer list of a single polygon.
        polygons = [segmentation] if segmentation and np.isscalar(segmentation[0]) else segmentation
        corners = [np.asarray(polygon, np.float64).ravel().tolist() for polygon in polygons]
        return _core.polygon_edges(corners, *shape), shape
    if not isinstance(segmentation, Mapping) or not {"size", "counts"} <= segmentation.keys():
        raise ValueError("it has no segmentation: a list of polygons, or a size with counts")

    size, counts = as_shape(segmentation["size"], "size"), segmentation["counts"]
    if shape not in (None, size):
        raise ValueError(f"its size is {size}, but the image's shape is {shape}")
    is_text = isinstance(counts, str | bytes)
    lengths = _core.decode_counts(counts) if is_text else as_real_array(counts, "counts")
    if lengths.ndim != 1 or not ((lengths >= 0) & (lengths == np.floor(lengths))).all():
        raise ValueError("counts must be text, or a list of whole numbers from 0 up")
    if (total := lengths.sum(dtype=np.float64)) != size[0] * size[1]:
        raise ValueError(f"its counts add up to {total:,.0f} pixels, but its size is {size}")
    return lengths[:-1].cumsum(dtype=np.int32), size
