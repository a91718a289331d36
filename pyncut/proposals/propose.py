"""From a picture to its ranked pool of object masks."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_count, as_number, check_choice
from pyncut._grids import WORKING_PIXELS, fitted
from pyncut._image import ChannelAxis, Image, as_image
from pyncut._runtime import Progress, make_context, require_memory
from pyncut.masks import Masks
from pyncut.proposals.features import Features, describe
from pyncut.proposals.mosaic import Mosaic, Pool
from pyncut.proposals.pool import gather, select
from pyncut.proposals.prompts import Prompt
from pyncut.proposals.ranker import Ranker, shipped_ranker
from pyncut.segmentation.hierarchy import SCALES
from pyncut.segmentation.scene import Contours, Scene

DIVERSITY = 0.25  # The paper's.
_CLOSURE_SHARE = 0.25  # Chosen on VOC 2007 train and MSRC.


def propose_objects(
    image: ArrayLike,
    n_proposals: int | None = None,
    *,
    point: ArrayLike | None = None,
    box: ArrayLike | None = None,
    graph: Literal["superpixels", "pixels"] = "superpixels",
    ranker: Ranker | None = None,
    diversity: float = DIVERSITY,
    contours: Contours = None,
    channel_axis: ChannelAxis = "auto",
    max_pixels: int | None = WORKING_PIXELS,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Masks:
    """Return a varied pool of masks that may be objects, the most likely first.

    Parametric min-cuts from many seeds, and unions of the hierarchy's regions, give thousands of
    candidates. A random forest ranks them, and those like an earlier one are moved down.

    Parameters
    ----------
    image : array
        A grey or colour picture, of any real dtype and range.
    n_proposals : int, optional
        The most to return: the first of the whole pool, which on a photo has about 3,000.
    point : (row, col), optional
        Return only masks that hold this pixel, with sweeps that start from it.
    box : (left, top, right, bottom), optional
        Return only masks that fit this box, in the order of `Masks.boxes_xyxy`, with sweeps in it.
    graph : {"superpixels", "pixels"}
        "pixels" is the paper's form: only its 200 sweeps, on every pixel. It takes about a
        minute for a photo, and gives a smaller pool.
    ranker : Ranker, optional
        By default the one trained on PASCAL VOC 2007.
    diversity : float
        From 0 up to, but not including, 1. With 0, masks are ranked by plausibility alone.
    contours, channel_axis, max_pixels, n_threads, progress
        As in `segment`.

    Returns
    -------
    Masks
        None is empty, repeated or the whole picture; a flat picture has none. A score is
        ``(1 - diversity) * plausibility + diversity * (1 - largest IoU with an earlier mask)``,
        so the scores lie in [0, 1] and never rise.

    References
    ----------
    Carreira and Sminchisescu, "Constrained parametric min-cuts for automatic object
    segmentation", CVPR 2010.

    Examples
    --------
    >>> picture = np.zeros((60, 80))
    >>> picture[10:40, 30:70] = 1
    >>> propose_objects(picture, point=(20, 50)).boxes_xyxy[0].tolist()
    [30, 10, 70, 40]
    """
    context = make_context(n_threads, progress)
    count = None if n_proposals is None else as_count(n_proposals, "n_proposals")
    check_choice(graph, "graph", ("superpixels", "pixels"))
    if not 0 <= as_number(diversity, "diversity") < 1:
        raise ValueError(f"diversity must be at least 0 and below 1, got {diversity}")
    if not isinstance(ranker, Ranker | None):
        raise TypeError(f"ranker must be a Ranker, got {ranker!r}; a file needs Ranker.load(path)")
    checked = as_picture(image, channel_axis, context)
    prompt = Prompt.of(point, box, checked.shape)
    on_pixels = graph == "pixels"
    if on_pixels:
        _require_room_for_pixels(fitted(checked.grid, max_pixels))

    early = 0.01 if on_pixels else 0.5
    scene, mosaic = lay_out(checked, contours, max_pixels, context.stage(0, early))
    if on_pixels and mosaic.n_tiles > 1:
        mosaic = mosaic.as_pixels()
    tiles = mosaic.tiles
    if scene.grid != checked.grid and not on_pixels:
        tiles = scene.snap(tiles[None], context)[0]
        prompt = prompt and prompt.moved_with(tiles, mosaic.tiles)
    pool = gather(mosaic, prompt, context.stage(early, 0.9), on_pixels=on_pixels)
    scores: NDArray[Any] = np.zeros(0)
    if len(pool):
        scores = plausibility(describe(mosaic, pool, context), ranker or shipped_ranker(), context)
        if prompt is not None:
            scores = scores * prompt.fits(mosaic, pool)
    pool, scores = diversified(mosaic, pool, scores, diversity, count, context)

    masks = Masks.from_regions(tiles, pool, scores)
    if masks.shape != checked.shape:
        masks = masks.resized(checked.grid[1:])
    context.report(1)
    return masks


def proposal_features(
    image: ArrayLike,
    masks: Masks | ArrayLike,
    *,
    contours: Contours = None,
    channel_axis: ChannelAxis = "auto",
    n_threads: int | None = None,
) -> dict[str, NDArray[np.float32]]:
    """Describe any masks by the features that the ranker reads.

    Parameters
    ----------
    image, contours, channel_axis, n_threads
        As in `propose_objects`. The image is not scaled down, and takes about 2 kB a pixel.
    masks : Masks, or boolean arrays of the image's shape
        None may be empty.

    Returns
    -------
    dict
        For each feature's name, one number per mask. docs/proposals.md defines them.

    Examples
    --------
    >>> picture = np.zeros((20, 20))
    >>> picture[5:15, :10] = 1
    >>> proposal_features(picture, [picture > 0])["area"]
    array([0.25], dtype=float32)
    """
    context = make_context(n_threads, None)
    checked = as_picture(image, channel_axis, context)
    given = Masks(masks, shape=checked.grid[1:])
    if not given.areas.all():
        raise ValueError(f"masks must not be empty, but mask {given.areas.argmin()} is")
    _require_room_for_pixels(checked.grid)
    mosaic = lay_out(checked, contours, None, context)[1].as_pixels()
    order = mosaic.tiles.argsort(axis=None)
    pool = np.zeros((len(given), -(-mosaic.n_tiles // 64)), "<u8")
    for row, mask in zip(pool.view(np.uint8), given, strict=True):
        row[: -(-mask.size // 8)] = np.packbits(mask.flat[order], bitorder="little")
    features = describe(mosaic, pool, context)
    return {name: values.astype(np.float32) for name, values in features.items()}


def as_picture(image: ArrayLike, channel_axis: ChannelAxis, context: _core.Context) -> Image:
    checked = as_image(image, channel_axis, None, context)
    if len(checked.shape) != 2:
        raise ValueError(f"image must be a 2-D picture, got a volume of shape {checked.shape}")
    return checked


def lay_out(
    image: Image, contours: Contours, max_pixels: int | None, context: _core.Context
) -> tuple[Scene, Mosaic]:
    """Find the contours and the superpixels, at the working size."""
    scene = Scene.of(image, contours, fitted(image.grid, max_pixels), SCALES, context)
    return scene, Mosaic.of(scene, context)


def plausibility(features: Features, ranker: Ranker, context: _core.Context) -> NDArray[Any]:
    """Mix the predicted overlap with the weakest level on the outline.

    The forest gives an object with a scrap attached nearly the object's own score, and it has not
    learned to value sky or road. The outline's weakest part sets both right.
    """
    predicted = ranker.predict(features, context)
    return np.asarray(predicted + _CLOSURE_SHARE * (features["least_outline_level"] - predicted))


def diversified(
    mosaic: Mosaic,
    pool: Pool,
    scores: NDArray[Any],
    diversity: float,
    count: int | None,
    context: _core.Context,
) -> tuple[Pool, NDArray[np.float64]]:
    """Order the masks by maximal marginal relevance, and return them with that relevance."""
    weighted = (1 - diversity) * scores
    order, merits = select(mosaic, pool, weighted, context, penalty=diversity, count=count)
    return pool[order], (merits + diversity).clip(0, 1)


def _require_room_for_pixels(grid: tuple[int, ...]) -> None:
    job = f"describing masks on each of {grid[1]} x {grid[2]} pixels"
    require_memory(4000 * grid[1] * grid[2], job, "scale the image down")
