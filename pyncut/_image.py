"""Images as the kernels read them: one layout and one intensity scale."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut._grids import CENTRE, Grid, Spacing, fill_from_nearest, grid_of
from pyncut._runtime import require_memory

ChannelAxis = int | Literal["auto"] | None
Box = tuple[slice, ...]

_MOST_STRETCH = 1000  # Beyond it, the links along one axis are lost in the rounding of the others.


@dataclass(frozen=True, eq=False)
class Image:
    """A checked image or volume, cropped to the box around its mask."""

    levels: NDArray[np.uint16]  # (planes, rows, cols, channels), up to WHITE_LEVEL; 0 if masked
    mask: NDArray[np.bool_] | None  # (planes, rows, cols)
    shape: tuple[int, ...]  # What the caller's results have.
    box: Box  # Where `levels` lies in that.
    spacing: Spacing | None = None  # The least is 1. None if all are alike.

    @property
    def grid(self) -> Grid:
        return grid_of(self.levels)

    @property
    def is_photo(self) -> bool:
        """Whether it is a grey or RGB picture."""
        return self.grid[0] == 1 and self.levels.shape[3] in (1, 3)

    def pixels(self, grid: Grid, context: _core.Context) -> NDArray[np.float32]:
        """Return values in [0, 1] on `grid`. Outside the mask, the nearest inside are repeated."""
        pixels = _core.resize(self.levels, grid, CENTRE, context)
        if self.mask is None:
            return pixels
        shares = _core.resize(self.mask.astype(np.float32), grid, CENTRE, context)
        known = shares >= shares.max() / 4  # Smaller shares would magnify the rounding.
        pixels[known] /= shares[known, None]
        return fill_from_nearest(pixels, known).clip(0, 1)

    def uncropped(self, labels: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return labels on `grid` in the caller's shape, with 0 around the box."""
        if labels.size == math.prod(self.shape):
            return labels.reshape(self.shape)
        whole = np.zeros(self.shape, np.int32)
        whole[self.box] = labels.reshape(whole[self.box].shape)
        return whole


def opponent(pixels: NDArray[Any]) -> NDArray[Any]:
    """Stretch RGB values away from grey: changes of hue are small, yet tell objects apart."""
    if pixels.shape[-1] != 3:
        return pixels
    grey = (pixels[..., :1] + pixels[..., 1:2] + pixels[..., 2:]) / 3
    stretched: NDArray[Any] = grey + 1.5 * (pixels - grey)
    return stretched


def as_image(
    image: ArrayLike,
    channel_axis: ChannelAxis,
    mask: ArrayLike | None,
    context: _core.Context,
    spacing: ArrayLike | None = None,
) -> Image:
    if isinstance(image, str) or hasattr(image, "__fspath__"):
        raise TypeError(f"image must be an array, got the path {image}; use read_image(path)")
    array = channels_last(as_real_array(image, "image"), channel_axis)
    shape = array.shape[:-1]
    require_memory(
        10 * array.size + 12 * math.prod(shape),
        f"an image of {' x '.join(map(str, shape))} pixels",
        "crop it or scale it down",
    )
    if math.prod(shape) >= 2**31:
        raise ValueError(f"image may have at most 2**31 - 1 pixels, got shape {shape}")
    steps = None if spacing is None else _as_spacing(spacing, shape)
    included, box = _as_mask(mask, shape)
    array = array[box][(None,) * (3 - len(shape))]
    if included is not None:
        included = included.reshape(array.shape[:-1])

    if array.shape[-1] == 4:
        fourth = array[..., 3] if included is None else array[..., 3][included]
        if fourth.min() == fourth.max():
            array = array[..., :3]
        elif channel_axis == "auto":
            return Image(_over_grey(array, included, context), included, shape, box, steps)
    return Image(_normalize(array, included, context), included, shape, box, steps)


def channels_last(array: NDArray[Any], channel_axis: ChannelAxis) -> NDArray[Any]:
    given = array.shape
    if channel_axis == "auto":
        if array.ndim == 4 or (array.ndim == 3 and given[-1] not in (1, 3, 4)):
            raise ValueError(
                f"image of shape {given} is ambiguous; pass channel_axis to name the axis of its "
                "channels, or channel_axis=None for a grey volume"
            )
        channel_axis = -1 if array.ndim == 3 else None
    if channel_axis is None:
        array = array[..., None]
    elif isinstance(channel_axis, bool) or not isinstance(channel_axis, numbers.Integral):
        raise TypeError(f"channel_axis must be an integer, None or 'auto', got {channel_axis!r}")
    elif -array.ndim <= channel_axis < array.ndim:
        array = np.moveaxis(array, channel_axis, -1)
    else:
        raise ValueError(f"channel_axis is {channel_axis}, but image has shape {given}")
    if array.ndim not in (3, 4):
        raise ValueError(
            f"image must have 2 or 3 axes besides its channels, got shape {given} "
            f"with channel_axis={channel_axis}"
        )
    return array


def _as_spacing(spacing: ArrayLike, shape: tuple[int, ...]) -> Spacing | None:
    given = as_real_array(spacing, "spacing").astype(np.float64)
    if given.shape != (len(shape),):
        raise ValueError(
            f"spacing must have one number for each axis of the shape {shape}, got {spacing!r}"
        )
    if not (np.isfinite(given) & (given > 0)).all():
        raise ValueError(f"spacing must be finite and greater than 0, got {spacing!r}")
    if given.max() / _MOST_STRETCH > given.min():
        raise ValueError(
            f"spacing may differ by a factor of {_MOST_STRETCH:,} at most, got {spacing!r}; "
            "give all axes in one unit"
        )
    ratios = (given / given.min()).round(4)  # Another unit must not show in the last bits.
    planes, rows, cols = [1.0] * (3 - len(shape)) + ratios.tolist()
    return None if ratios.max() == 1 else (planes, rows, cols)


def _as_mask(
    mask: ArrayLike | None, shape: tuple[int, ...]
) -> tuple[NDArray[np.bool_] | None, Box]:
    """Return the mask within the box around it (None if all true there), and that box."""
    if mask is None:
        return None, (slice(None),) * len(shape)
    array = as_real_array(mask, "mask")
    if array.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, got {array.shape}")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ValueError("mask must be true or false everywhere, got NaN")
    included = array != 0
    if not included.any():
        raise ValueError("mask excludes every pixel; it must be true where pixels are included")
    axes = set(range(len(shape)))
    spans = (np.flatnonzero(included.any(axis=tuple(axes - {axis}))) for axis in sorted(axes))
    box = tuple(slice(span[0], span[-1] + 1) for span in spans)
    return None if included[box].all() else np.ascontiguousarray(included[box]), box


def _normalize(
    array: NDArray[Any], mask: NDArray[np.bool_] | None, context: _core.Context
) -> NDArray[np.uint16]:
    kernel_types = {"?": np.uint8, "B": np.uint8, "H": np.uint16}
    dtype = kernel_types.get(array.dtype.char, np.float32 if array.dtype.char in "bhef" else float)
    levels = _core.normalize(np.ascontiguousarray(array, dtype), mask, context)
    if levels is None:
        raise ValueError("image must be finite, got NaN or infinity; fill or mask those pixels")
    return levels


def _over_grey(
    rgba: NDArray[Any], mask: NDArray[np.bool_] | None, context: _core.Context
) -> NDArray[np.uint16]:
    """Lay a transparent image on mid grey, where both black and white objects show."""
    alpha = rgba[..., 3:]
    alpha = alpha if mask is None else np.where(mask[..., None], alpha, 0)
    if not (alpha.min() >= 0 and np.isfinite(alpha.max())):
        raise ValueError(
            "image's alpha must be finite and not negative; if the fourth channel is not alpha, "
            "pass channel_axis=-1"
        )
    opacity = (alpha / alpha.max()).astype(np.float32)
    colour = _normalize(rgba[..., :3], np.ascontiguousarray(alpha[..., 0] > 0), context)
    ground = 0 if mask is None else ~mask[..., None]
    blended = opacity * colour + (1 - opacity - ground) * (_core.WHITE_LEVEL / 2)
    levels: NDArray[np.uint16] = np.ascontiguousarray(np.rint(blended), np.uint16)
    return levels
