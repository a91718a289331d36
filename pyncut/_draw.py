"""Pictures of results, made with Pillow alone."""

from __future__ import annotations

import colorsys
import io
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageFilter

from pyncut._checks import as_real_array
from pyncut._labels import label_boundaries

_TINT = 0.22
_OUTSIDE_BRIGHTNESS = 0.3
_PIXELS_PER_OUTLINE_PIXEL = 450
_N_SAMPLES = 250_000
_PREVIEW_SIDE = 1024
TILE_SIDE = 240
TILE_GAP = 4

# Steps of the golden angle keep the hues of nearby labels far apart. Entry 0 is for label 0.
_PALETTE = np.array(
    [(0, 0, 0)] + [colorsys.hsv_to_rgb((0.58 + 0.381966 * i) % 1, 0.85, 255) for i in range(255)],
    dtype=np.uint8,
)

#: Colours of evenly spaced values from -1 to 1: blue, through near white, to red.
DIVERGING = np.array(
    [(22, 58, 122), (84, 152, 204), (247, 246, 242), (228, 120, 84), (134, 18, 38)], dtype=np.uint8
)


def overlay(image: ArrayLike, labels: ArrayLike) -> NDArray[np.uint8]:
    """Draw segments over their image: a tint on each, and outlines between them.

    Parameters
    ----------
    image : array_like of shape (rows, cols) or (rows, cols, channels)
        Grey, RGB or RGBA, of any real dtype and range.
    labels : array_like of int, shape (rows, cols)
        Pixels labelled 0 lie outside the mask, and are dimmed.

    Returns
    -------
    ndarray of uint8, shape (rows, cols, 3)
    """
    pixels, regions = as_real_array(image, "image"), as_real_array(labels, "labels")
    if regions.dtype.kind == "f":
        raise TypeError(f"labels must be integers, got dtype {regions.dtype}")
    if regions.ndim != 2 or regions.shape != pixels.shape[:2]:
        raise ValueError(
            f"labels must have the shape (rows, cols) of image {pixels.shape}, got {regions.shape}"
        )
    inside = regions != 0
    picture = Image.fromarray(as_rgb(pixels, inside))
    tints = Image.fromarray(((regions % np.uint8(255)).astype(np.uint8) + 1) * inside)
    tints.putpalette(_PALETTE.tobytes())
    picture = Image.blend(picture, tints.convert("RGB"), _TINT)
    if not inside.all():
        darkness = np.uint8(255 * (1 - _OUTSIDE_BRIGHTNESS / (1 - _TINT)))
        picture.paste("black", mask=Image.fromarray(~inside * darkness))

    # A white line in a soft shadow shows on any ground.
    width = max(1.0, max(regions.shape) / _PIXELS_PER_OUTLINE_PIXEL)
    line = _widen(Image.fromarray(label_boundaries(regions) * np.uint8(255)), width)
    picture.paste("black", mask=line.filter(ImageFilter.BoxBlur(width)))
    picture.paste("white", mask=line)
    return np.array(picture)


def as_rgb(image: NDArray[Any], mask: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
    """Return an image as ``uint8`` RGB to look at, with white behind any transparency.

    Other dtypes are stretched over the range of the pixels in `mask`.
    """
    channels = image[..., None] if image.ndim == 2 else image
    if channels.ndim != 3 or channels.shape[2] not in (1, 3, 4):
        raise ValueError(f"image must be grey, RGB or RGBA to be drawn, got shape {image.shape}")
    colours = channels[..., :3]
    # Counts and masks kept in 8 bits would be black as they are.
    if colours.dtype != np.uint8 or colours.max() < 32:
        colours = _stretch(colours, mask)
    picture = Image.fromarray(colours[..., 0] if colours.shape[2] == 1 else colours).convert("RGB")
    if channels.shape[2] == 4:
        alpha = np.nan_to_num(channels[..., 3].astype(np.float32)).clip(0)
        if (opaque := alpha.max()) > 0:
            picture.paste("white", mask=Image.fromarray(np.uint8(255 * (1 - alpha / opaque))))
    return np.asarray(picture)


def signed_tiles(maps: ArrayLike, n_columns: int = 4) -> NDArray[np.uint8]:
    """Lay out maps of shape (n, rows, cols) as RGB tiles: blue below zero, red above."""
    stack = as_real_array(maps, "maps")
    if stack.ndim != 3:
        raise ValueError(f"maps must have shape (n, rows, cols), got {stack.shape}")
    n_maps, rows, cols = stack.shape
    n_columns = min(n_columns, n_maps)
    width, height = fitted((cols, rows), TILE_SIDE)
    across, down = width + TILE_GAP, height + TILE_GAP
    size = (n_columns * across - TILE_GAP, math.ceil(n_maps / n_columns) * down - TILE_GAP)
    sheet = Image.new("RGB", size, "white")
    stops = np.linspace(-1, 1, len(DIVERGING))
    for index, values in enumerate(stack):
        tile = Image.fromarray(signed_unit(values))
        small = np.asarray(tile.resize((width, height), Image.Resampling.BOX))
        colours = np.dstack([np.interp(small, stops, channel) for channel in DIVERGING.T])
        row, col = divmod(index, n_columns)
        sheet.paste(Image.fromarray(colours.round().astype(np.uint8)), (col * across, row * down))
    return np.array(sheet)


def signed_unit(values: NDArray[Any]) -> NDArray[np.float32]:
    """Scale a signed map into [-1, 1], keeping zero, so that a few extremes do not wash it out."""
    finite = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    sizes = np.abs(finite)
    # The floor keeps rounding noise pale in a vector that lives on one small region.
    limit = max(np.quantile(sizes, 0.99), 0.05 * sizes.max()) or 1.0
    return np.asarray(np.clip(finite / limit, -1, 1), dtype=np.float32)


def middle_plane(array: NDArray[Any], grid_shape: tuple[int, ...]) -> NDArray[Any]:
    """Return what to show of an array over a grid: of a volume, its middle plane."""
    return array[len(array) // 2] if len(grid_shape) == 3 else array


def png_bytes(image: ArrayLike) -> bytes:
    """Encode an image of any dtype for ``_repr_png_``, shrunk if it would bloat a notebook."""
    picture = Image.fromarray(as_rgb(as_real_array(image, "image")))
    picture.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _stretch(colours: NDArray[Any], mask: NDArray[np.bool_] | None) -> NDArray[np.uint8]:
    """Map a robust range onto 0 to 255, with one scale for all channels. NaN becomes 0."""
    known = colours[mask] if mask is not None and mask.any() and not mask.all() else colours
    step = max(1, known.size // _N_SAMPLES) | 1  # Odd and no multiple of 3: visits each channel.
    sample = known.flat[:: step + 2 * (step % 3 == 0)].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    low, high = np.quantile(sample, (0.002, 0.998)) if sample.size else (0.0, 0.0)
    if low == high:  # A small object on an empty ground.
        high = known.max(where=np.isfinite(known), initial=low).astype(np.float64)
        low = known.min(where=np.isfinite(known), initial=low).astype(np.float64)
    if low == high:
        return np.full(colours.shape, 128 if low else 0, dtype=np.uint8)
    result = np.empty(colours.shape, dtype=np.uint8)
    for start in range(0, len(colours), 64):  # In bands, so that doubles take little memory.
        band = np.fmin(np.fmax(colours[start : start + 64], low, dtype=np.float64), high)
        result[start : start + 64] = (band - low) / (high - low) * 255 + 0.5
    return result


def _widen(lines: Image.Image, width: float) -> Image.Image:
    """Thicken one-pixel lines to about `width` pixels, with smooth sides."""
    blurred = lines.filter(ImageFilter.BoxBlur((width - 1) / 2))
    return blurred.point(lambda value: min(255, round(value * width)))


def fitted(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
