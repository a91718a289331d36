"""A contact sheet of masks, made with Pillow alone."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from pyncut._checks import as_count, as_real_array
from pyncut._draw import TILE_GAP, TILE_SIDE, as_rgb, fitted

if TYPE_CHECKING:
    from pyncut.masks import Masks

_SCALE = 2  # Tiles are drawn larger and then shrunk, for smooth outlines.
_CAPTION_HEIGHT = 22
_LEAST_WIDTH = 90  # Room for a caption under a narrow image.
_INK, _OUTLINE, _SHADE, _BLANK = "#222222", "#ffd21f", "#10141c", "#e8e8e8"
_SHADE_SHARE = 0.68


def contact_sheet(
    image: ArrayLike | None, masks: Masks, *, n_masks: int = 20, n_columns: int = 4
) -> NDArray[np.uint8]:
    """Draw the first masks side by side, each outlined on its image, above its rank and score.

    Parameters
    ----------
    image : array_like of shape (rows, cols) or (rows, cols, channels), or None
        Grey, RGB or RGBA, of any real dtype and range. Without one, the masks are silhouettes.
    masks : Masks
    n_masks, n_columns : int
        The most to show, and the most in a row.

    Returns
    -------
    ndarray of uint8, shape (height, width, 3)
    """
    width, height = fitted(masks.shape[::-1], TILE_SIDE)
    large = (_SCALE * width, _SCALE * height)
    lit = _background(image, masks.shape, large)
    shaded = Image.blend(lit, Image.new("RGB", large, _SHADE), _SHADE_SHARE)
    shown = masks[: as_count(n_masks, "n_masks")].resized(large[::-1])
    tiles = [
        (_tile(lit, shaded, mask), f"#{rank}   {score:.3g}")
        for rank, (mask, score) in enumerate(zip(shown, shown.scores, strict=True), start=1)
    ] or [(shaded.reduce(_SCALE), "no masks")]

    n_columns = min(as_count(n_columns, "n_columns"), len(tiles))
    across, down = max(width, _LEAST_WIDTH) + TILE_GAP, height + _CAPTION_HEIGHT
    size = (n_columns * across - TILE_GAP, math.ceil(len(tiles) / n_columns) * down)
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for index, (tile, caption) in enumerate(tiles):
        left, top = index % n_columns * across, index // n_columns * down
        sheet.paste(tile, (left, top))
        draw.text((left + 2, top + height + 2), caption, _INK, font)
    return np.array(sheet)


def _background(
    image: ArrayLike | None, shape: tuple[int, int], size: tuple[int, int]
) -> Image.Image:
    if image is None:
        return Image.new("RGB", size, _BLANK)
    pixels = as_real_array(image, "image")
    if pixels.shape[:2] != shape:
        raise ValueError(f"image must have the masks' shape {shape}, got {pixels.shape}")
    return Image.fromarray(as_rgb(pixels)).resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def _tile(lit: Image.Image, shaded: Image.Image, mask: NDArray[np.bool_]) -> Image.Image:
    inside = Image.fromarray(mask * np.uint8(255))
    tile = shaded.copy()
    # The outline lies outside the mask, so that it hides nothing of a small one.
    tile.paste(_OUTLINE, mask=inside.filter(ImageFilter.BoxBlur(3)).point(lambda v: 255 * (v > 0)))
    tile.paste(lit, mask=inside)
    return tile.reduce(_SCALE)
