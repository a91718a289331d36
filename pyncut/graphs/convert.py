"""Turning what a user calls a graph into what the kernels read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut._runtime import require_memory
from pyncut.graphs.grid import GridGraph

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray, spmatrix

GraphLike: TypeAlias = "GridGraph | sparray | spmatrix | ArrayLike"

_FLAWS = {
    "bad_index": "graph has broken sparse indices; graph.check_format() will say more",
    "not_finite": "graph must be finite, but {entry}",
    "negative": "graph must not have negative weights, but {entry}; clip or shift them",
    "asymmetric": (
        "graph must be symmetric, but {entry} and {mirror}; symmetrize it with "
        "(graph + graph.T) / 2, or with graph + graph.T if it holds one triangle"
    ),
}


def compile_graph(graph: GraphLike, context: _core.Context) -> _core.Graph:
    """Check a graph and view it. A canonical CSR matrix of floats is not copied."""
    if isinstance(graph, GridGraph):
        return graph.compiled()
    matrix = _as_csr(graph)
    result = _view(matrix, context)
    if isinstance(result, tuple) and result[0] != "bad_index" and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        result = _view(matrix, context)
    if not isinstance(result, tuple):
        return result
    flaw, row, col = result
    if flaw == "bad_index":
        raise ValueError(_FLAWS[flaw])
    entry, mirror = (f"graph[{i}, {j}] is {matrix[i, j]:g}" for i, j in [(row, col), (col, row)])
    raise ValueError(_FLAWS[flaw].format(entry=entry, mirror=mirror))


def _as_csr(graph: Any) -> csr_array:
    from scipy import sparse

    if not sparse.issparse(graph):
        graph = as_real_array(graph, "graph")
    if graph.dtype.kind not in "biuf":
        raise TypeError(f"graph must hold real numbers, got dtype {graph.dtype}")
    if len(graph.shape) != 2 or graph.shape[0] != graph.shape[1] or graph.shape[0] == 0:
        raise ValueError(f"graph must be a square matrix of affinities, got shape {graph.shape}")
    if graph.shape[0] >= 2**31:
        raise ValueError(f"graph may have at most 2**31 - 1 nodes, got {graph.shape[0]:,}")
    require_memory(400 * graph.shape[0], f"a graph of {graph.shape[0]:,} nodes", "use fewer")
    dtype = np.float32 if graph.dtype.char in "?ef" else np.float64
    if isinstance(graph, np.ndarray):
        require_memory(40 * graph.size, f"a dense graph of shape {graph.shape}", "make it sparse")
        graph = graph.astype(dtype, copy=False)
    elif graph.format == "coo":  # Duplicates must add as floats, where they cannot overflow.
        graph = sparse.coo_array((graph.data.astype(dtype, copy=False), graph.coords), graph.shape)
    matrix = sparse.csr_array(graph)
    matrix.data = matrix.data.astype(dtype, copy=False)  # The container is ours, if not its arrays.
    return matrix


def _view(matrix: csr_array, context: _core.Context) -> _core.Graph | tuple[str, int, int]:
    indices = matrix.indices
    if indices.dtype != np.int32:
        indices = indices.clip(-1, matrix.shape[0]).astype(np.int32)
    return _core.sparse_graph(
        matrix.indptr.astype(np.intp), indices, np.ascontiguousarray(matrix.data), context
    )
