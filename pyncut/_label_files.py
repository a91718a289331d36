"""Reading files whose values are labels or scores, not a picture."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from pyncut._io import read_image


def read_label_png(path: Path) -> NDArray[np.int32]:
    """Return grey values or palette indices as they are, and colours numbered from 1."""
    # Two indices of a palette may show one colour. A damaged file is for read_image to explain.
    with suppress(OSError, SyntaxError, ValueError), PngImageFile(path) as picture:
        if picture.mode == "P":
            return np.array(picture, dtype=np.int32)
    pixels = read_image(path)
    if pixels.ndim == 3:
        shifts = 16 * np.arange(pixels.shape[2], dtype=np.uint64)
        colours = (pixels.astype(np.uint64) << shifts).sum(axis=2)
        pixels = np.unique(colours, return_inverse=True)[1].reshape(colours.shape) + 1
    return pixels.astype(np.int32)


def read_map_png(path: Path) -> NDArray[np.float64]:
    """Return a grey picture as values in [0, 1], where white is 1."""
    pixels = read_image(path)
    if pixels.ndim == 3:
        if np.ptp(pixels[..., :3], axis=2).any():
            raise ValueError(f"{path}: a contour map must be grey, but this is in colour")
        pixels = pixels[..., 0]
    return pixels.astype(np.float64) / np.iinfo(pixels.dtype).max


def read_mat(path: Path, *names: str) -> tuple[str, NDArray[Any]]:
    """Return the name and the value of the first of the variables that a MATLAB file has."""
    from scipy.io import loadmat

    with open(path, "rb") as file:
        try:
            variables = loadmat(file, variable_names=names)
        except MemoryError:
            raise
        except Exception as error:  # SciPy has no one class of error for a damaged file.
            raise ValueError(f"cannot read {path} as a MATLAB file: {error}") from error
    for name in names:
        if name in variables:
            return name, variables[name]
    raise ValueError(f"{path}: expected a variable named {' or '.join(names)}")
