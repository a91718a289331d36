"""Segmenting an image once, or again and again."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_count, as_seed, check_choice
from pyncut._grids import WORKING_PIXELS, fitted, pooled
from pyncut._image import ChannelAxis, as_image
from pyncut._runtime import Progress, make_context
from pyncut.contours.network import ContourModel
from pyncut.segmentation.ncut import Cuts
from pyncut.segmentation.patches import Patches, small_regions
from pyncut.segmentation.scene import Contours, Scene
from pyncut.segmentation.scribbles import spread_scribbles
from pyncut.segmentation.seeds import as_seeds
from pyncut.segmentation.thin import lift_thin

_SCALES = (1.0, 0.6)  # Chosen on BSDS500 val.
_PREPARING = 0.2  # The share of `segment` that its progress gives to the contours.


class Segmenter:
    """An image that is ready to be segmented many times, by counts or by scribbles.

    It finds the contours at once. The graphs and the eigenvectors are made when a call first needs
    them, and kept for later calls. It holds no reference to its arguments.

    Parameters
    ----------
    image, method, mask, spacing, contours, channel_axis, max_pixels, rng, n_threads
        As in `segment`. They hold for every call.
    progress : callable, optional
        Hears of finding the contours alone.

    Examples
    --------
    >>> stripes = np.repeat([[0, 0.4, 1]], 20, axis=1).repeat(40, axis=0)
    >>> segmenter = Segmenter(stripes)
    >>> segmenter.segment(3)[20, 10::20]
    array([1, 2, 3], dtype=int32)
    >>> seeds = np.zeros((40, 60), int)
    >>> seeds[10:30, [10, 30, 50]] = 7, 4, 7
    >>> segmenter.segment(seeds=seeds)[0, ::20]
    array([7, 4, 7], dtype=int32)
    """

    def __init__(
        self,
        image: ArrayLike,
        *,
        method: Literal["ncut"] = "ncut",
        mask: ArrayLike | None = None,
        spacing: ArrayLike | None = None,
        contours: Contours = None,
        channel_axis: ChannelAxis = "auto",
        max_pixels: int | None = WORKING_PIXELS,
        rng: RngLike = None,
        n_threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        context = make_context(n_threads, progress)
        check_choice(method, "method", ("ncut",))
        seed = as_seed(rng)
        checked = as_image(image, channel_axis, mask, context, spacing)
        grid = fitted(checked.grid, max_pixels, checked.spacing)
        self._thin = None
        if contours is None or isinstance(contours, str | ContourModel):
            checked, self._thin = lift_thin(checked, grid, context)
        self._n_threads = n_threads
        self._scene = Scene.of(checked, contours, grid, _SCALES, context)
        self._included = np.ones(grid, bool) if checked.mask is None else pooled(checked.mask, grid)
        self._cuts = Cuts(self._scene, self._included, self._thin, seed)
        self._patches: Patches | None = None
        context.report(1)

    def segment(
        self,
        n_segments: int | None = None,
        *,
        seeds: ArrayLike | None = None,
        progress: Progress = None,
    ) -> NDArray[np.int32]:
        """Return what `segment` would, without doing again what an earlier call has done.

        With `seeds`, and at the first count, the result is exactly that of `segment`. A later count
        uses the eigenvectors at hand, which agree with new ones only to the solver's tolerance.

        Parameters
        ----------
        n_segments, seeds, progress
            As in `segment`. `seeds` holds all scribbles so far: earlier ones are not remembered.

        Returns
        -------
        array of int32
        """
        context = make_context(self._n_threads, progress)
        count = None if n_segments is None else as_count(n_segments, "n_segments")
        image = self._scene.image
        if seeds is None:
            labels = self._cuts.segment(count, context)
        else:
            checked = as_seeds(seeds, image, count)
            labels = spread_scribbles(self._kept_patches(context), checked, context)
        context.report(1)
        return image.uncropped(labels)

    def _kept_patches(self, context: _core.Context) -> Patches:
        if self._patches is None:
            scene, regions = self._scene, small_regions(self._scene, self._included, context)
            if self._thin is not None:
                scene, regions, _ = self._thin.restored(scene, regions, np.inf, context)
            self._patches = Patches.of(scene, regions, context)
        return self._patches

    def __repr__(self) -> str:
        shape = self._scene.image.shape
        return f"Segmenter(shape {shape}, solved at {self._scene.grid[-len(shape) :]})"


def segment(
    image: ArrayLike,
    n_segments: int | None = None,
    *,
    method: Literal["ncut"] = "ncut",
    seeds: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    contours: Contours = None,
    channel_axis: ChannelAxis = "auto",
    max_pixels: int | None = WORKING_PIXELS,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> NDArray[np.int32]:
    """Divide an image or a volume into connected segments, or as scribbles say.

    A multiclass normalized cut divides the pixels' intervening-contour graph. Such a cut favours
    classes of like size, so it would carve up a plain sky before it set a small bird apart. Its
    classes are therefore split along the contours, and the pieces merged again, weakest boundary
    first, with the cut's own boundaries counting as stronger.

    With `seeds`, minimum cuts give each pixel one of the scribbled labels instead, by its colour
    and by the contours between it and the scribbles. To try several counts or scribbles on one
    image, use a `Segmenter`.

    Parameters
    ----------
    image : array
        Grey, RGB(A) or with any channels, of any real dtype and range.
    n_segments : int, optional
        Exactly this many. By default, as many as have clear boundaries.
    method : {"ncut"}
    seeds : array of int, optional
        Of the image's shape without its channels: any labels from 1 up, and 0 where unknown. The
        result has these values, and every scribbled pixel inside `mask` keeps its own. A label
        may come out in several pieces.
    mask : array of bool, optional
        True where pixels take part. The others may hold anything, even NaN. If the mask is in
        several pieces, a segment may be too.
    spacing : sequence of float, optional
        The distance between pixels along each axis but the channels', in any one unit.
    contours : {"learned", "energy"}, ContourModel or array, optional
        A `method` of `detect_contours`, or a non-negative map of the image's shape, in any unit.
    channel_axis : int, None or "auto"
        As in `detect_contours`.
    max_pixels : int or None
        A larger image is solved at this size, and its boundaries are then put on the full-size
        edges. A volume's thin structures are found at full size. None solves on every pixel.
    rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    array of int32
        Labels from 1 or those of `seeds`, and 0 outside `mask`; of the image's shape without its
        channels.

    References
    ----------
    Yu and Shi, "Multiclass spectral clustering", ICCV 2003.

    Examples
    --------
    >>> image = np.zeros((40, 60))
    >>> image[10:30, 20:40] = 1
    >>> np.bincount(segment(image, 2).ravel())
    array([   0, 2000,  400])
    """
    make_context(n_threads, progress)  # To check them before `progress` is wrapped.
    segmenter = Segmenter(
        image,
        method=method,
        mask=mask,
        spacing=spacing,
        contours=contours,
        channel_axis=channel_axis,
        max_pixels=max_pixels,
        rng=rng,
        n_threads=n_threads,
        progress=_part(progress, 0, _PREPARING),
    )
    return segmenter.segment(n_segments, seeds=seeds, progress=_part(progress, _PREPARING, 1))


def _part(progress: Progress, begin: float, end: float) -> Progress:
    return None if progress is None else lambda share: progress(begin + share * (end - begin))
