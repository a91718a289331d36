"""Checks of arguments. Each error names the argument, what came and what to pass instead."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RngLike = int | np.random.Generator | None


def as_count(value: object, name: str, *, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
    return int(value)


def as_number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, got {value}")
    return float(value)


def as_positive(value: object, name: str) -> float:
    number = as_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be greater than 0, got {value}")
    return number


def check_choice(value: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def as_real_array(value: ArrayLike, name: str, *, allow_empty: bool = False) -> NDArray[Any]:
    """Return `value` as an array of real numbers, without copying an array."""
    if np.ma.is_masked(value):  # type: ignore[no-untyped-call,unused-ignore]
        raise TypeError(f"{name} has masked entries, which would be read as data; fill them")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array: {error}") from error
    if array.dtype.kind not in "biuf":
        got = f"dtype {array.dtype}" if array.ndim else type(value).__name__
        raise TypeError(f"{name} must be an array of real numbers, got {got}")
    if array.size == 0 and not allow_empty:
        raise ValueError(f"{name} must not be empty, got shape {array.shape}")
    return array


def exact_dtype(arrays: Collection[NDArray[Any]], name: str) -> np.dtype[Any]:
    """Return which of int64, float32 and float64 holds all of the arrays without rounding."""
    if any(array.dtype.kind == "f" for array in arrays):
        narrow = all(np.can_cast(array.dtype, np.float32) for array in arrays)
        return np.dtype(np.float32 if narrow else np.float64)
    for array in arrays:
        if not np.can_cast(array.dtype, np.int64) and array.max(initial=0) >= 2**63:
            raise ValueError(f"{name} must be below 2**63 as integers, got {array.max()}")
    return np.dtype(np.int64)


def as_contour_map(contours: ArrayLike) -> tuple[NDArray[np.float32], float]:
    """Return the map with a peak of 1, unless it is all zeros, and the unit that it had."""
    array = as_real_array(contours, "contours")
    if array.ndim not in (2, 3):
        raise ValueError(
            f"contours must have shape (rows, cols) or (planes, rows, cols), got {array.shape}"
        )
    if array.size >= 2**31:
        raise ValueError(f"contours may have at most 2**31 - 1 pixels, got shape {array.shape}")
    low, high = float(array.min()), float(array.max())
    if not math.isfinite(high):
        raise ValueError(f"contours must be finite, got {high}")
    if low < 0:
        raise ValueError(f"contours must not be negative, got {low}; pass magnitudes")
    unit = high or 1.0
    scaled = np.divide(array, unit, dtype=np.result_type(array, np.float32))
    return np.ascontiguousarray(scaled, np.float32), unit


def as_seed(rng: RngLike) -> int:
    """Draw the kernels' seed. ``None`` stands for the same fixed seed as 0."""
    try:
        return int(np.random.default_rng(0 if rng is None else rng).integers(2**63))
    except (TypeError, ValueError) as error:
        message = f"rng must be a non-negative integer or a NumPy Generator, got {rng!r}"
        raise type(error)(message) from error
