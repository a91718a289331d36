"""Setting up the eigenproblem of a graph with repulsion and regularization."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut._runtime import require_memory
from pyncut.graphs.convert import (
    GraphLike,
    as_matrix,
    as_node_values,
    as_rows,
    compile_graph,
    compile_signed,
    grid_shape_of,
    is_stencil,
)
from pyncut.graphs.grid import GridGraph, flat_offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def signed_problem(
    graph: GraphLike,
    compiled: _core.Graph,
    repels: bool,
    repulsion: GraphLike | None,
    regularization: ArrayLike,
    context: _core.Context,
) -> _core.Guided:
    """Combine a checked graph with the rest. `impose` completes the problem."""
    n = compiled.size
    amounts = as_real_array(regularization, "regularization")
    if amounts.ndim:
        amounts = as_node_values(amounts, "regularization", n, grid_shape_of(graph)).ravel()
    if not (amounts.min() >= 0 and np.isfinite(amounts.max())):
        got = amounts.min() if amounts.min() < 0 else amounts.max()
        raise ValueError(f"regularization must be finite and not negative, got {got}")
    amounts = np.zeros(n) + amounts
    if repulsion is None:
        return overlaid(compiled, None, amounts, context)

    if is_stencil(repulsion):
        if compile_signed(repulsion, context)[1]:
            raise ValueError("repulsion must not have negative weights; pass their magnitudes")
        if is_stencil(graph) and graph.grid_shape == repulsion.grid_shape and not repels:
            # One stencil is multiplied in half the time of two. Where attraction and repulsion
            # cancel, what is left of both is regularization.
            net, shared = _difference(graph, repulsion, context)
            return overlaid(net.compiled(), None, amounts + shared, context)
    matrix = as_matrix(repulsion, context, "repulsion")
    if matrix.shape[0] != n:
        raise ValueError(f"repulsion has {matrix.shape[0]} nodes, but graph has {n}")
    compile_graph(matrix, context, "repulsion")
    return overlaid(compiled, -matrix, amounts, context)


def overlaid(
    graph: _core.Graph,
    extra: csr_array | None,
    regularization: NDArray[np.float64] | None,
    context: _core.Context,
) -> _core.Guided:
    """Return the problem of a graph plus signed `extra` links, which may bring more nodes."""
    from scipy.sparse import csr_array

    links = (
        csr_array((graph.size, graph.size)) if extra is None else extra.astype(float, copy=False)
    )
    amounts = np.zeros(links.shape[0]) if regularization is None else regularization
    return _core.Guided(graph, compile_signed(links, context)[0], amounts, context)


def impose(
    problem: _core.Guided,
    context: _core.Context,
    ties: NDArray[np.int32] | None = None,
    averages: csr_array | None = None,
    sets: NDArray[np.int32] | None = None,
) -> None:
    """Equate the nodes of each tie (from 0; -1 for none), and adjacent averages of one set."""
    from scipy.sparse import csr_array

    ties = np.full(problem.size, -1, np.int32) if ties is None else ties
    rows = as_rows(csr_array((0, problem.size)) if averages is None else averages)
    problem.constrain(
        ties, int(ties.max()) + 1, rows, np.empty(0, np.int32) if sets is None else sets, context
    )


def _difference(
    attraction: GridGraph, repulsion: GridGraph, context: _core.Context
) -> tuple[GridGraph, NDArray[np.float64]]:
    """Return the net weights, and how much of each node's links cancels."""
    shape, graphs = attraction.grid_shape, [attraction, repulsion]
    offsets, places = np.unique(
        np.vstack([each.offsets for each in graphs]), axis=0, return_inverse=True
    )
    order = np.argsort(flat_offsets(offsets, shape), kind="stable")
    offsets, columns = (
        offsets[order],
        np.split(np.argsort(order)[places.ravel()], [len(attraction.offsets)]),
    )
    require_memory(
        12 * len(offsets) * attraction.shape[0], "the signed graph", "use a smaller radius"
    )
    for i, each in enumerate(graphs):
        if not np.array_equal(each.offsets, offsets):
            weights = np.zeros((each.shape[0], len(offsets)), np.float32)
            weights[:, columns[i]] = each.weights
            graphs[i] = GridGraph(shape, offsets, weights)
    net, shared = _core.subtract(graphs[0].compiled(), graphs[1].compiled(), context)
    return GridGraph(shape, offsets, net), shared
