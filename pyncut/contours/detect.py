"""Choosing a contour detector, and running it at one scale or several."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import check_choice
from pyncut._grids import (
    CORNER,
    WORKING_PIXELS,
    Grid,
    fitted,
    grid_of,
    half_shifted,
    scaled,
    shifted,
)
from pyncut._image import ChannelAxis, Image, as_image, opponent
from pyncut._runtime import Progress, make_context, require_memory
from pyncut.contours.learned import predict, shipped_model
from pyncut.contours.network import ContourModel

Method = Literal["learned", "energy"] | ContourModel

#: About half the width of the network's ridges, in its own pixels.
_RIDGE_SPAN = 2

#: A unit step has energy 1. Weaker peaks than this are shading or rounding, and are not magnified.
FAINTEST_PEAK = 0.2

#: The network pads a narrower strip to many times its size, and has seen nothing like it.
_LEAST_SIDE = 8


def detect_contours(
    image: ArrayLike,
    *,
    method: Method = "learned",
    channel_axis: ChannelAxis = "auto",
    max_pixels: int | None = WORKING_PIXELS,
    n_threads: int | None = None,
    progress: Progress = None,
) -> NDArray[np.float32]:
    """Find the contours of an image or a volume.

    Parameters
    ----------
    image : array
        Grey, RGB(A) or with any channels, of any real dtype and range.
    method : {"learned", "energy"} or ContourModel
        "learned" is a small network that marks the boundaries people would draw, and passes over
        texture. It reads grey and RGB pictures. Volumes, other channel counts and strips under 8
        pixels wide get "energy", a bank of oriented quadrature filters that marks every edge by
        its contrast.
    channel_axis : int, None or "auto"
        The axis of the channels, or None if there is none. "auto" accepts a 2-D array, or a 3-D
        one whose last axis is 1, 3 or 4 long.
    max_pixels : int or None
        The network sees a larger picture scaled down to this size, so that it judges objects
        rather than their details. None never scales. The filter bank always sees every pixel.
    n_threads : int, optional
        By default all that the process may use.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    array of float32
        Strengths in [0, 1], of the image's shape without its channels. Contours are one pixel
        wide, and an edge between two pixels is marked on the upper or left one.

    Examples
    --------
    >>> step = np.repeat([[0, 0, 0, 9, 9, 9]], 4, axis=0)
    >>> detect_contours(step, method="energy")[0] > 0
    array([False, False,  True, False, False, False])
    """
    context = make_context(n_threads, progress)
    checked = as_image(image, channel_axis, None, context)
    grid = fitted(checked.grid, max_pixels)
    model = choose_model(checked, method, "method")
    if model is None:
        thin = _energy(checked, checked.grid, context.stage(0, 0.99))
    else:
        soft = soft_contours(checked, model, grid, [1.0], context.stage(0, 0.9))
        span = round(_RIDGE_SPAN * max(checked.grid) / max(grid))
        full = _enlarged(soft, checked.grid, context)
        thin = _core.thin_ridges(full[0], span, context)
    context.report(1)
    return thin.reshape(checked.shape)


def _enlarged(soft: NDArray[np.float32], grid: Grid, context: _core.Context) -> NDArray[np.float32]:
    """Interpolate with a blur half way. Linearly, ridges would become stairs and thin to pieces."""
    if soft.shape == grid:
        return soft
    from scipy.ndimage import gaussian_filter

    zoom = min(max(grid) / max(soft.shape), 3)
    between = _core.resize(soft, scaled(grid_of(soft), zoom), CORNER, context)
    between[0] = gaussian_filter(between[0], min(0.6 * zoom, zoom - 1), mode="nearest", truncate=3)
    return _core.resize(between, grid, CORNER, context)


def choose_model(image: Image, method: object, name: str) -> ContourModel | None:
    """Return the network that `method` asks for, or None for the filter bank."""
    if not isinstance(method, ContourModel):
        if isinstance(method, os.PathLike) or (isinstance(method, str) and method.endswith(".npz")):
            raise TypeError(f"{name} is a path; pass ContourModel.load({os.fspath(method)!r})")
        check_choice(method, name, ("learned", "energy"))
        suits = image.is_photo and min(image.grid[1:]) >= _LEAST_SIDE
        return shipped_model() if method == "learned" and suits else None
    if not image.is_photo:
        raise ValueError(
            f"a ContourModel reads grey and RGB pictures, but image has shape {image.shape} with "
            f"{image.levels.shape[-1]} channels; pass {name}='energy'"
        )
    return method


def soft_contours(
    image: Image,
    model: ContourModel | None,
    grid: Grid,
    scales: Sequence[float],
    context: _core.Context,
) -> NDArray[np.float32]:
    """Return smooth ridges in [0, 1] on `grid`: the mean over these multiples of its size."""
    total = np.zeros(grid, np.float32)
    for index, scale in enumerate(scales):
        part = context.stage(index / len(scales), (index + 1) / len(scales))
        if model is not None:
            soft = _learned(image, model, scaled(grid, scale), part, mirrored=index > 0)
        else:
            thin = _energy(image, scaled(grid, scale), part)
            soft = soften(thin / np.float32(max(thin.max(), FAINTEST_PEAK)))
        total += _core.resize(soft, grid, CORNER, context)
    return (total / np.float32(len(scales))).clip(0, 1)


def soften(contours: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give thin lines slopes that a watershed can follow."""
    sloped: NDArray[np.float32] = np.maximum(contours, half_shifted(half_shifted(contours, 1), -1))
    return sloped


def _energy(image: Image, grid: Grid, context: _core.Context) -> NDArray[np.float32]:
    n_bytes = (32 + 16 * image.levels.shape[-1]) * math.prod(n + 20 * (n > 1) for n in grid)
    require_memory(n_bytes, f"filtering an image of shape {image.shape}", "scale it down")
    return _core.oriented_energy(opponent(image.pixels(grid, context)), context)


def _learned(
    image: Image, model: ContourModel, grid: Grid, context: _core.Context, *, mirrored: bool
) -> NDArray[np.float32]:
    """Run the network. A mirrored view makes other mistakes, which an average then cancels."""
    n_bytes = 140 * (grid[1] + 16) * (grid[2] + 16)
    require_memory(n_bytes, f"the network on {grid[1]} x {grid[2]} pixels", "lower max_pixels")
    pixels = image.pixels(grid, context)[0]
    if (pixels[0] == pixels[0, 0]).all() and (pixels == pixels[0]).all():
        return np.zeros(grid, np.float32)  # The network would still answer, faintly, to the frame.
    if not mirrored:
        return predict(model, pixels, context)[None]
    return shifted(predict(model, pixels[:, ::-1], context)[None, :, ::-1], 2, 1)
