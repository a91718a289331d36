"""Choosing among many labels by a series of minimum cuts."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.flow.cut import min_cut

_N_SWEEPS = 2  # Further ones change next to nothing.


def expand_labels(
    candidates: NDArray[np.int32],
    costs: NDArray[np.float64],
    pairs: NDArray[np.int32],
    weights: NDArray[np.float64],
    context: _core.Context,
) -> NDArray[np.int32]:
    """Return one of each node's candidates, for a low sum of their costs and of the links cut.

    `candidates` and `costs` have a row per node, and an infinite cost rules a candidate out. A pair
    of nodes pays its weight if their labels differ. Each label in turn takes the set of nodes that
    lowers the sum most (Boykov, Veksler and Zabih, PAMI 2001). For two labels that is exact.
    """
    from scipy.sparse import csr_array

    n = len(costs)
    links = csr_array((np.tile(weights, 2), (pairs.T.ravel(), pairs.T[::-1].ravel())), (n, n))
    cheapest = np.arange(n), costs.argmin(axis=1)
    labels, paid = candidates[cheapest], costs[cheapest]

    nodes, slots = np.nonzero(costs < np.inf)
    order = np.argsort(candidates[nodes, slots], kind="stable")
    names, starts = np.unique(candidates[nodes, slots][order], return_index=True)
    offers = list(zip(names, np.split(order, starts)[1:], strict=True))
    offers *= 1 if len(names) <= 2 else _N_SWEEPS

    numbers = np.full(n, -1)  # Of the nodes that may change, among themselves.
    for done, (label, entries) in enumerate(offers):
        context.report(done / len(offers))
        entries = entries[labels[nodes[entries]] != label]
        free, offered = nodes[entries], costs[nodes[entries], slots[entries]]
        if not len(free):
            continue
        numbers[free] = np.arange(len(free))
        rows = links[free].tocoo()
        tails, heads, theirs = rows.row, numbers[rows.col], labels[rows.col]
        numbers[free] = -1

        # A link between free nodes that differ is paid unless both change: half by each that stays,
        # and half if only one does.
        inner, differ = heads >= 0, labels[free][tails] != theirs
        shares = rows.data * np.where(inner & differ, 0.5, 1)
        stay = paid[free] + np.bincount(tails, shares * differ, len(free))
        change = offered + np.bincount(tails, shares * (~inner & (theirs != label)), len(free))
        graph = csr_array((shares[inner], (tails[inner], heads[inner])), (len(free),) * 2)
        taken = min_cut(graph, stay, change, n_threads=1).foreground
        labels[free[taken]], paid[free[taken]] = label, offered[taken]
    chosen: NDArray[np.int32] = labels
    return chosen
