"""Reading layers from the phase of a directed cut."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyncut import _core

if TYPE_CHECKING:
    from scipy.sparse import coo_array

#: A phase is thresholded at some of this many levels.
N_LEVELS = 256
_MOST_OPEN_LAYERS = 16


def ranked(
    phase: NDArray[np.float64], pieces: NDArray[np.int32], relations: coo_array
) -> NDArray[np.float64]:
    """Return for each node the longest chain of pieces behind its own, plus a little of its phase.

    Three sheets cannot each lead the last, and also the ground, by one angle. The phase then
    squeezes them together, and bends within each. It still settles the order in a cycle.
    """
    from scipy.sparse import coo_array, csgraph

    count = int(pieces.max()) + 1
    between = coo_array(
        (relations.data, (pieces[relations.row], pieces[relations.col])), (count, count)
    )
    net = (between - between.T > 0).tocoo()
    cycles = csgraph.connected_components(net, connection="strong")[1]
    means = np.bincount(pieces, phase) / np.bincount(pieces)
    held = (cycles[net.row] != cycles[net.col]) | (means[net.row] > means[net.col])
    ranks = np.zeros(count)
    for _ in range(N_LEVELS):
        earlier = ranks.copy()
        np.maximum.at(ranks, net.row[held], earlier[net.col[held]] + 1)
        if (ranks == earlier).all():
            break
    heights: NDArray[np.float64] = ranks[pieces] + 0.1 * phase / (phase.max() or 1)
    return heights


def threshold(
    phase: NDArray[np.float64],
    graph: _core.Graph,
    relations: coo_array,
    n_layers: int | None,
    context: _core.Context,
) -> tuple[float, NDArray[np.int32]]:
    """Return the least sum of (cut + relations within) / volume over runs of phase, and those."""
    levels = _levels(phase, n_layers or 1)
    size = int(levels.max()) + 1
    attraction = _core.link_table(graph, levels, size, context)
    cells = levels[relations.row] * size + levels[relations.col]
    related = np.bincount(cells, relations.data, size**2).astype(float).reshape(size, size)
    related = related + related.T

    # Entry [a, b] is for the run of levels a to b. Nothing is subtracted, so a tiny cut survives.
    def runs(table: NDArray[np.float64]) -> NDArray[np.float64]:
        """Sum ``table[i, b]`` over i from a to b."""
        return np.triu(table)[::-1].cumsum(axis=0)[::-1]

    before = np.pad(attraction[:, :-1].cumsum(axis=1), ((0, 0), (1, 0)))
    after = np.pad(attraction[:, :0:-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
    cuts = runs(after) + runs(before[::-1, ::-1])[::-1, ::-1].T
    within = runs(related + np.triu(related, 1)).cumsum(axis=1)
    # Relations barely count as volume, or the nodes on contours would make a layer of their own.
    volumes = runs(np.tile((attraction + 1e-6 * related).sum(axis=1)[:, None], size))
    costs = np.divide(cuts + within, volumes, out=np.zeros((size, size)), where=volumes > 0)
    costs[np.tril_indices(size, -1)] = np.inf

    # best[k][b] covers levels 0 to b with k + 1 runs, of which the last starts at firsts[k][b].
    best, firsts = [costs[0]], [np.zeros(size, np.intp)]
    while len(best) < (n_layers or min(_MOST_OPEN_LAYERS, size)):
        totals = best[-1][:-1, None] + costs[1:]
        best.append(totals.min(axis=0))
        firsts.append(totals.argmin(axis=0) + 1)
    layers, end = np.empty(size, np.int32), size
    count = n_layers or 1 + int(np.argmin([each[-1] for each in best]))
    for layer in reversed(range(count)):
        layers[firsts[layer][end - 1] : end] = layer
        end = firsts[layer][end - 1]
    return float(best[count - 1][-1]), layers[levels]


def _levels(phase: NDArray[np.float64], least: int) -> NDArray[np.int32]:
    """Number the occupied levels: half evenly spaced, for small layers, and half evenly filled."""
    if len(phase) > N_LEVELS:
        shares = np.linspace(0, 1, N_LEVELS // 2, endpoint=False)[1:]
        sample = np.sort(phase[:: 1 + len(phase) // 20_000])
        edges = np.sort(
            np.concatenate([shares * phase.max(), sample[(shares * len(sample)).astype(int)]])
        )
        levels = np.searchsorted(edges, phase)
        occupied = np.bincount(levels) > 0
        if occupied.sum() >= least:
            return (np.cumsum(occupied, dtype=np.int32) - 1)[levels]
    ranks = np.argsort(np.argsort(phase, kind="stable"))
    return (ranks * min(N_LEVELS, len(phase)) // len(phase)).astype(np.int32)
