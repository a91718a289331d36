"""Boxes as rows of left, top, right and bottom."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def box_iou(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float64]:
    """Return the intersection over union of each of n boxes with each of m that are not empty."""
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=2)
    total = sum((each[..., 2:] - each[..., :2]).prod(axis=2) for each in (a, b))
    overlaps: NDArray[np.float64] = shared / (total - shared)
    return overlaps
