"""Reading seeds from a label image, or from strokes made in a paint program."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut._io import read_image
from pyncut._label_files import read_label_png

_SAME_INK = 0.18  # Of the range, in each channel: what smoothing or JPEG may do to a stroke's core.


def read_scribbles(path: Path) -> NDArray[Any]:
    """Return a label for each marked pixel, and 0 on the ground.

    Grey values and palette indices are kept. Colours are numbered from 1: red, green, blue.
    """
    pixels = read_image(path)
    if pixels.dtype not in (np.uint8, np.uint16):
        return pixels
    top = np.iinfo(pixels.dtype).max
    pixels = np.atleast_3d(pixels)
    colours, alpha = pixels[..., :3], pixels[..., 3:]
    is_grey = (colours == colours[..., :1]).all()
    stored = read_label_png(path)

    # How much ink each pixel has.
    transparent = alpha.size > 0 and alpha.min() == 0
    on_white = not transparent and not is_grey and (colours.min(axis=2) >= 0.95 * top).mean() > 0.5
    ink = alpha[..., 0] if transparent else (top - colours if on_white else colours).max(axis=2)
    at = np.nonzero(ink)
    if transparent:
        is_soft = len(np.unique(ink[at])) > 2
    else:  # A colour that is always beside a stronger one is the fringe of a stroke.
        on_crest = ink[at] == _around(ink, at).max(axis=0)
        is_soft = len(np.unique(stored[at])) > 2 * len(np.unique(stored[at][on_crest]))

    if not is_soft and (stored == 0).any():
        zero_is_ground = (stored == 0).mean() > 0.5 or not ink[stored == 0].any()
        if zero_is_ground:
            return np.where(ink > 0, stored, 0) if transparent else stored
    if is_soft:
        solid = ink > ink.max() / 2 if transparent else ink > _SAME_INK * top
        if not transparent and solid.mean() > 0.5:
            raise ValueError(
                f"{path}: this looks like a picture, not like scribbles; save the strokes alone, "
                "on a transparent, black or white ground"
            )
        at, found = _cores(colours, solid, transparent, _SAME_INK * top)
    else:
        found = colours[at]
    seeds = np.zeros(ink.shape, np.int32)
    keeps_values = is_grey and found.all()
    seeds[at] = (
        found[:, 0] if keeps_values else np.unique(_packed(found), return_inverse=True)[1] + 1
    )
    return seeds


def _cores(
    colours: NDArray[Any], solid: NDArray[np.bool_], transparent: bool, tolerance: float
) -> tuple[tuple[NDArray[np.intp], ...], NDArray[Any]]:
    """Return the pixels of soft strokes that are not blended, and the colours of their brushes."""
    at = np.nonzero(solid)
    own = colours[at].astype(np.int32)
    differs = np.abs(_around(colours, at) - own).max(axis=2) > tolerance
    if transparent:  # The ground does not tint a stroke's edge.
        differs &= _around(solid, at)
    core = ~differs.any(axis=0)
    own = own[core]

    _, first, which, counts = np.unique(
        _packed(own), return_index=True, return_inverse=True, return_counts=True
    )
    tones, brushes = own[first], own[first]
    while counts.any():  # The commonest tone left is a brush, and takes those like it.
        brush = tones[counts.argmax()]
        alike = (counts > 0) & (np.abs(tones - brush).max(axis=1) <= 1.5 * tolerance)
        brushes[alike], counts[alike] = brush, 0
    return tuple(index[core] for index in at), brushes[which]


def _around(array: NDArray[Any], at: tuple[NDArray[np.intp], ...]) -> NDArray[Any]:
    """Stack the values of the 3 x 3 pixels around each of some."""
    padded = np.pad(array, [(1, 1)] * 2 + [(0, 0)] * (array.ndim - 2), mode="edge")
    return np.stack([padded[at[0] + down, at[1] + right] for down, right in np.ndindex(3, 3)])


def _packed(colours: NDArray[Any]) -> NDArray[np.int64]:
    packed: NDArray[np.int64] = (colours.astype(np.int64) << 16 * np.arange(colours.shape[1])).sum(
        1
    )
    return packed
