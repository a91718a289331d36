"""Gathering the candidates, and rejecting most of them before any is described."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.proposals.mosaic import Floats, Mosaic, Pool
from pyncut.proposals.prompts import Prompt
from pyncut.proposals.sweeps import Layer, framed_sweeps, grid_points, windowed_sweeps
from pyncut.proposals.unions import hierarchy_unions

# Chosen on VOC 2007 train.
_N_COARSE = 200  # The regions of the graph that the sweeps against the frame cut.
_WINDOWS = ((16, 150), (60, 400), (160, 800))  # Regions that are seeds, and those of their graph.
_LEAST_SHARE = 4e-4  # Of the picture: 75 pixels of 500 x 375.
_MOST_CANDIDATES = 6000
_SAME_OVERLAP = 0.9


def gather(
    mosaic: Mosaic, prompt: Prompt | None, context: _core.Context, *, on_pixels: bool = False
) -> Pool:
    """Return the masks that are worth describing."""
    least = 0 if prompt else _LEAST_SHARE * mosaic.tiles.size
    finest = Layer.of(mosaic, mosaic.n_tiles)
    parts = [] if on_pixels else [hierarchy_unions(mosaic)]
    if prompt:
        pool = prompt.answers(mosaic, np.vstack([*parts, prompt.sweeps(finest, context)]))
        return _survivors(mosaic, pool, least, context)
    if on_pixels:  # A few seeds at a time, since each sweep has a row of gains.
        for done, points in enumerate(np.split(grid_points(mosaic), 5), start=1):
            parts.append(framed_sweeps(finest, points, least, context))
            context.report(done / 5)
    else:
        coarse = Layer.of(mosaic, _N_COARSE)
        parts.append(framed_sweeps(coarse, grid_points(mosaic), least, context))
        for n_seeds, n_nodes in _WINDOWS:
            layer, seeds = Layer.of(mosaic, n_nodes), Layer.of(mosaic, n_seeds)
            parts.append(windowed_sweeps(layer, seeds, least, context))
    return _survivors(mosaic, np.vstack(parts), least, context)


def _survivors(mosaic: Mosaic, pool: Pool, least: float, context: _core.Context) -> Pool:
    """Reject by size and by ratio cut, and keep the lowest energy of each cluster of masks.

    Masks come from different terms and values of λ, so the ratio cut is their common energy.
    """
    _, firsts = np.unique(pool.view(f"V{pool.itemsize * pool.shape[1]}"), return_index=True)
    pool = pool[firsts]
    areas = _core.region_sums(pool, mosaic.areas[:, None].astype(float), context)[:, 0]
    pool = pool[(areas >= max(least, 1)) & (areas < mosaic.tiles.size)]
    table = np.column_stack([mosaic.weights, mosaic.lengths])
    sums = _core.link_sums(pool, mosaic.links.compiled(), mosaic.weights, table, context)
    ratios = sums[:, 0] / sums[:, 1]
    best = ratios.argsort(kind="stable")[:_MOST_CANDIDATES]
    kept, _ = select(mosaic, pool[best], -ratios[best], context, max_overlap=_SAME_OVERLAP)
    return pool[best[kept]]


def select(
    mosaic: Mosaic,
    pool: Pool,
    scores: NDArray[Any],
    context: _core.Context,
    *,
    penalty: float = 0,
    max_overlap: float = 1,
    count: int | None = None,
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Pick masks by their score less `penalty` times their largest IoU with an earlier pick."""
    narrow: Floats = np.ascontiguousarray(scores, np.float32)
    limit = len(pool) if count is None else min(count, len(pool))
    return _core.select_masks(pool, mosaic.extents, narrow, penalty, max_overlap, limit, context)
