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
    squeezes them together, and bends within each. In a cycle the weakest relations yield, and of
    like ones, those that the phase contradicts.
    """
    from scipy.sparse import coo_array, csgraph

    count = int(pieces.max()) + 1
    between = coo_array(
        (relations.data, (pieces[relations.row], pieces[relations.col])), (count, count)
    )
    net = (between - between.T).tocoo()
    means = np.bincount(pieces, phase) / np.bincount(pieces)
    strengths = net.data * np.where(means[net.row] > means[net.col], 1, 0.4)
    held = strengths > 0
    while True:
        kept = coo_array((held[held], (net.row[held], net.col[held])), (count, count))
        cycles = csgraph.connected_components(kept, connection="strong")[1]
        if not (cyclic := held & (cycles[net.row] == cycles[net.col])).any():
            break
        held &= ~cyclic | (strengths > 2 * strengths[cyclic].min())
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
    firmness: float,
    context: _core.Context,
) -> tuple[float, NDArray[np.int32]]:
    """Cut the phase into runs with the least sum of (cut + relations within) / volume.

    It returns their `breach`, which also chooses an open count, and each node's run.
    """
    levels = _levels(phase, n_layers or 1)
    size = int(levels.max()) + 1
    attraction, in_front = _tables(levels, graph, relations, context)
    related = in_front + in_front.T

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

    def outcome(count: int) -> tuple[float, NDArray[np.int32]]:
        layers, end = np.empty(size, np.int32), size
        for layer in reversed(range(count)):
            layers[firsts[layer][end - 1] : end] = layer
            end = firsts[layer][end - 1]
        return _breach(attraction, in_front, layers, firmness), layers

    # Ratios cannot choose the count: they would weigh a small layer's outline far above the
    # relations that it leaves unmet within a large one.
    counts = [n_layers] if n_layers else range(1, len(best) + 1)
    least, layers = min(map(outcome, counts), key=lambda each: each[0])
    return least, layers[levels]


def breach(
    layers: NDArray[np.int32],
    graph: _core.Graph,
    relations: coo_array,
    firmness: float,
    context: _core.Context,
) -> float:
    """Add the attraction severed and the relations unmet. A reversed one counts twice."""
    attraction, in_front = _tables(layers, graph, relations, context)
    return _breach(attraction, in_front, np.arange(len(in_front), dtype=np.int32), firmness)


def _breach(
    attraction: NDArray[np.float64],
    in_front: NDArray[np.float64],
    layers: NDArray[np.int32],
    firmness: float,
) -> float:
    lead = np.sign(layers[:, None] - layers)
    return float(attraction[lead > 0].sum() + firmness * (in_front * (1 - lead)).sum())


def _tables(
    groups: NDArray[np.int32], graph: _core.Graph, relations: coo_array, context: _core.Context
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sum the attraction, and the relations, between each two groups."""
    size = int(groups.max()) + 1
    cells = groups[relations.row] * size + groups[relations.col]
    in_front = np.bincount(cells, relations.data, size**2).astype(float).reshape(size, size)
    return _core.link_table(graph, groups, size, context), in_front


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
