"""Reading seeds from a label image, or from strokes made in a paint program."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut._io import read_image
from pyncut._label_files import read_label_png

_SAME_INK = 0.18  # Of the range, in each channel: what smoothing or JPEG may do to a stroke's core.
_SPECK_AREA = 30  # A tone with a smaller core, or a stroke as small, may be an artefact.
_DOT_AREA = 12  # Of a round brush, 4 pixels wide.
_LOSSY = {".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".avif"}


def read_scribbles(path: Path) -> NDArray[Any]:
    """Return a label for each marked pixel, and 0 on the ground.

    Grey values and palette indices are kept. Colours are numbered from 1: red, green, blue.
    """
    pixels = read_image(path)
    seeds = _labels(path, np.atleast_3d(pixels)) if pixels.dtype in ("u1", "u2") else pixels
    if not seeds.any():
        raise ValueError(f"{path}: no scribbles found; soft strokes must be 4 pixels wide")
    if seeds.all() or ((seeds != 0).mean() > 0.5 and (np.diff(seeds) != 0).mean() > 0.25):
        raise _not_scribbles(path)
    return seeds


def _not_scribbles(path: Path) -> ValueError:
    return ValueError(
        f"{path}: this looks like a picture, not like scribbles; save the strokes alone, "
        "on a transparent, black or white ground"
    )


def _labels(path: Path, pixels: NDArray[Any]) -> NDArray[np.int32]:
    top = np.iinfo(pixels.dtype).max
    tolerance = _SAME_INK * top
    colours, alpha = pixels[..., :3], pixels[..., 3:]
    is_grey = (colours == colours[..., :1]).all()
    stored = read_label_png(path)

    # How much ink each pixel has.
    transparent = alpha.size > 0 and alpha.min() == 0
    pale = colours.min(axis=2) >= 0.95 * top
    on_white = not transparent and pale.mean() > 0.5
    if transparent:
        ink = alpha[..., 0]
    else:
        ink = np.where(pale, 0, top - colours.min(axis=2)) if on_white else colours.max(axis=2)
    at = np.nonzero(ink)
    if is_lossy := path.suffix.lower() in _LOSSY:
        is_soft = True
    elif transparent:
        is_soft = len(np.unique(ink[at])) > 2
    else:  # A colour that is always beside a stronger one is the fringe of a stroke.
        on_crest = ink[at] == _around(ink, at).max(axis=0)
        fringed = len(np.unique(stored[at])) > 2 * len(np.unique(stored[at][on_crest]))
        is_soft = fringed and ink.max() > tolerance

    if not is_soft and (stored == 0).any():
        zero_is_ground = (stored == 0).mean() > 0.5 or not ink[stored == 0].any()
        if zero_is_ground:
            return np.where(ink > 0, stored, 0) if transparent else stored
    if is_soft:
        solid = _opaque_parts(ink) if transparent else ink > tolerance
        if not transparent and solid.mean() > 0.5:
            raise _not_scribbles(path)
        at, found = _cores(path, colours, solid, transparent, tolerance)
        if is_lossy and not is_grey:  # Or noise in one channel would set the colours' order.
            found = np.rint(found * (4 / top))
    elif not is_grey and len(at[0]) > 0.9 * ink.size:  # Black strokes on a coloured ground.
        raise _not_scribbles(path)
    else:
        found = colours[at]
    seeds = np.zeros(ink.shape, np.int32)
    keeps_values = is_grey and found.all()
    seeds[at] = (
        found[:, 0] if keeps_values else np.unique(_packed(found), return_inverse=True)[1] + 1
    )
    return seeds


def _opaque_parts(alpha: NDArray[Any]) -> NDArray[np.bool_]:
    """Return where each stroke has over half of its own opacity."""
    strokes = _strokes(alpha > alpha.max() / 8)
    peaks = np.zeros(strokes.max() + 1, alpha.dtype)
    np.maximum.at(peaks, strokes, alpha)
    solid: NDArray[np.bool_] = (strokes > 0) & (alpha > peaks[strokes] // 2)
    return solid


def _cores(
    path: Path, colours: NDArray[Any], solid: NDArray[np.bool_], transparent: bool, tolerance: float
) -> tuple[tuple[NDArray[np.intp], ...], NDArray[Any]]:
    """Return the pixels of soft strokes that are not blended, and the colours of their brushes."""
    at = np.nonzero(solid)
    own, strokes = colours[at].astype(np.int32), _strokes(solid)[at]
    differs = np.abs(_around(colours, at) - own).max(axis=2) > tolerance
    if transparent:  # The ground does not tint a stroke's edge.
        differs &= _around(solid, at)
    core = np.flatnonzero(~differs.any(axis=0))
    sizes, core_sizes = np.bincount(strokes), np.bincount(strokes, ~differs.any(axis=0))
    if len(core) and (sizes[core_sizes == 0] > _SPECK_AREA).any():
        warnings.warn(f"{path}: soft strokes under 4 pixels wide are left out", stacklevel=1)

    _, first, which, counts = np.unique(
        _packed(own[core]), return_index=True, return_inverse=True, return_counts=True
    )
    tones, brushes = own[core[first]], own[core[first]]
    kept = np.ones(len(core), bool)
    while counts.any():  # The commonest tone left is a brush, and takes those like it.
        brush = tones[counts.argmax()]
        alike = (counts > 0) & (np.abs(tones - brush).max(axis=1) <= 1.5 * tolerance)
        if counts[alike].sum() <= _SPECK_AREA:  # A blemish, unless it is a dot of its own.
            shares = np.bincount(strokes[core[alike[which]]], minlength=len(sizes))
            kept[alike[which]] = (
                (2 * shares > core_sizes) & (transparent | (sizes >= _DOT_AREA))
            ).any()
        brushes[alike], counts[alike] = brush, 0
    return tuple(index[core[kept]] for index in at), brushes[which[kept]]


def _strokes(marked: NDArray[np.bool_]) -> NDArray[np.int32]:
    from scipy.ndimage import label

    numbers: NDArray[np.int32] = label(marked, np.ones((3, 3)))[0]
    return numbers


def _around(array: NDArray[Any], at: tuple[NDArray[np.intp], ...]) -> NDArray[Any]:
    """Stack the values of the 3 x 3 pixels around each of some."""
    padded = np.pad(array, [(1, 1)] * 2 + [(0, 0)] * (array.ndim - 2), mode="edge")
    return np.stack([padded[at[0] + down, at[1] + right] for down, right in np.ndindex(3, 3)])


def _packed(colours: NDArray[Any]) -> NDArray[np.int64]:
    shifts = 16 * np.arange(colours.shape[1])
    packed: NDArray[np.int64] = (colours.astype(np.int64) << shifts).sum(axis=1)
    return packed
