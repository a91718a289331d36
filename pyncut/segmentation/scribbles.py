"""Spreading scribbles over a scene's patches."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._grids import fill_from_nearest
from pyncut.segmentation.expansion import expand_labels
from pyncut.segmentation.patches import Patches
from pyncut.segmentation.seeds import Seeds

Doubles = NDArray[np.float64]

_N_CANDIDATES = 4  # A patch chooses among this many labels, so that the cost is not per label.
_SPECK_AREA = 20  # In cells.

# Chosen on the 20 GrabCut photos that come from BSDS, and on strokes simulated on VOC 2007 train.
_PATH_CONTRAST, _PATH_STEP, _PATH_FLOOR, _PATH_ALONG_FRAME = 0.1, 0.02, 0.01, 0.1
_DISTANCE_WEIGHT, _DISTANCE_FLOOR = 1.3, 0.025
_SEED_COLOUR_WEIGHT, _GUESS_COLOUR_WEIGHT, _COLOUR_FLOOR = 0.35, 0.2, 0.05
_FRAME_WEIGHT = 0.15
_MOST_COST = 4
_LINK_WEIGHT, _LINK_DECAY, _LINK_CONTRAST = 2.2, 7, 0.3


def spread_scribbles(patches: Patches, seeds: Seeds, context: _core.Context) -> NDArray[np.int32]:
    """Return the seeds' values on the image's grid, and 0 outside the mask."""
    scene = patches.scene
    patches, pinned = patches.seeded(seeds.on(scene.grid), context)
    chosen = _choose(patches, pinned, len(seeds.values), context.stage(0, 0.8))
    labels = np.append(chosen, np.int32(-1))[patches.regions]
    if (chosen < 0).any():  # Pieces of the mask that hold no seed.
        nearest = fill_from_nearest(labels, labels >= 0, scene.pitch)
        labels = np.where(patches.regions < 0, labels, nearest)

    # Snapping drops specks but no whole region, so that each piece of a label must be one.
    pieces = _core.connected_pieces(labels, context)
    values = np.zeros(pieces.max() + 2, np.int32)
    values[pieces] = np.append(seeds.values, np.int32(0))[labels]
    result = values[scene.snap(scene.settle(pieces, context, _SPECK_AREA), context, _SPECK_AREA)]
    result.flat[seeds.places] = seeds.values[seeds.labels]
    if scene.image.mask is not None:
        _undo_leaks(result, scene.image.mask, seeds, context)
    return result


def _undo_leaks(
    result: NDArray[np.int32], mask: NDArray[np.bool_], seeds: Seeds, context: _core.Context
) -> None:
    """Keep each seeded piece of a mask to its own labels: a cell may bridge the gap to the next."""
    pieces = _core.connected_pieces(mask.astype(np.int32) - 1, context)
    owners, values = pieces.flat[seeds.places], result.flat[seeds.places]
    if (owners == owners[0]).all():
        return
    nearest = _core.spread_seeds(pieces, seeds.places, values, context)
    seeded = nearest > 0
    held = pieces[seeded].astype(np.int64) << 31 | result[seeded]
    own = np.isin(held, np.unique(owners.astype(np.int64) << 31 | values))
    result[seeded] = np.where(own, result[seeded], nearest[seeded])


def _choose(
    patches: Patches, pinned: NDArray[np.int32], n_labels: int, context: _core.Context
) -> NDArray[np.int32]:
    """Return each patch's label, or -1 if no seed can reach it."""
    pairs, strengths, lengths = patches.boundaries
    contours = strengths / lengths
    n_axes = patches.scene.n_axes
    candidates, scores = _nearness(patches, contours, pinned, n_labels, context)

    # The scribbles show only some of an object's colours. A first guess at it shows the others.
    colours = _colour_scores(patches, candidates, candidates == pinned[:, None], n_labels)
    guess = _shares(scores + (_SEED_COLOUR_WEIGHT + _GUESS_COLOUR_WEIGHT) * colours)
    scores += _SEED_COLOUR_WEIGHT * colours
    scores += _GUESS_COLOUR_WEIGHT * _colour_scores(patches, candidates, guess**2, n_labels)

    def totals(amounts: NDArray[np.intp] | Doubles) -> Doubles:
        """Return how much of something each candidate holds in all, by the guess."""
        held = (guess * amounts[:, None]).ravel()
        return np.bincount(candidates.ravel() + 1, held).astype(np.float64)[candidates + 1]

    regrets = scores.max(axis=1, keepdims=True) - scores
    costs = patches.areas[:, None] * _MOST_COST * np.tanh(regrets / _MOST_COST)
    # A label that holds most of the frame is the ground, and likely holds the rest of it too.
    pull = _FRAME_WEIGHT * sorted(patches.scene.grid)[1] / max(patches.on_frame.sum(), 1)
    costs -= pull * patches.on_frame[:, None] * totals(patches.on_frame)
    costs[(candidates < 0) | ((pinned[:, None] >= 0) & (candidates != pinned[:, None]))] = np.inf

    # A boundary costs in proportion to the width of the smaller of the two likeliest labels, or
    # small objects would not be worth their outline.
    widths = np.take_along_axis(totals(patches.areas), regrets.argsort(kind="stable")[:, :2], 1)
    widths = widths.min(axis=1) ** (1 / n_axes)
    ease = np.exp(-_LINK_DECAY * (contours + _LINK_CONTRAST * patches.contrasts))
    weights = _LINK_WEIGHT / n_axes * widths[pairs].min(axis=1) * lengths * ease
    return expand_labels(candidates, costs, pairs, weights, context)


def _nearness(
    patches: Patches,
    contours: Doubles,
    pinned: NDArray[np.int32],
    n_labels: int,
    context: _core.Context,
) -> tuple[NDArray[np.int32], Doubles]:
    """Return each patch's candidates, which the fewest contours part it from, and their scores."""
    pairs = patches.boundaries.pairs
    steps = patches.steps / (2 * patches.areas.sum() / n_labels) ** (1 / patches.scene.n_axes)
    # Squares make one clear contour a greater obstacle than many faint ones.
    obstacles = (contours + _PATH_CONTRAST * patches.contrasts) ** 2 + _PATH_STEP * steps
    obstacles[(patches.on_frame[pairs] > 0).all(axis=1)] *= _PATH_ALONG_FRAME
    count = min(n_labels, _N_CANDIDATES)
    candidates, paths = _core.nearest_labels(pairs, obstacles, pinned, count, context)

    # A candidate that is not among the nearest by plain distance is at least as far as the last.
    nearest, distances = _core.nearest_labels(
        pairs, steps, pinned, min(n_labels, 2 * count), context
    )
    same = candidates[:, :, None] == nearest[:, None]
    distances = np.where(same, distances[:, None], distances[:, None, -1:]).min(axis=2)
    scores = -np.log(paths + _PATH_FLOOR) - _DISTANCE_WEIGHT * np.log(distances + _DISTANCE_FLOOR)
    return candidates, np.maximum(scores, -1e3)


def _colour_scores(
    patches: Patches,
    candidates: NDArray[np.int32],
    members: NDArray[np.bool_] | Doubles,
    n_labels: int,
) -> Doubles:
    """Return the mean log-likelihood of a patch's colours among each of its candidates' members."""
    from scipy.sparse import csr_array

    shades, areas = patches.shades, patches.areas
    rows, slots = np.nonzero(members * (candidates >= 0))
    held = (members[rows, slots] * areas[rows], (candidates[rows, slots], rows))
    counts = (csr_array(held, (n_labels, len(areas))) @ shades).toarray()
    counts = np.einsum("ls,st->lt", counts, patches.likeness)
    counts /= np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    logs = np.log(counts + _COLOUR_FLOOR * (areas @ shades) / areas.sum())
    entries = logs[candidates.repeat(np.diff(shades.indptr), axis=0), shades.indices[:, None]]
    scores: Doubles = np.add.reduceat(shades.data[:, None] * entries, shades.indptr[:-1])
    return scores


def _shares(scores: Doubles) -> Doubles:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Doubles = odds / odds.sum(axis=1, keepdims=True)
    return shares
