"""Turning what a user calls a graph into what the kernels read."""

from __future__ import annotations

from collections.abc import Iterator, Set, Sized
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut.graphs.grid import GridGraph
from pyncut.graphs.sparse import as_csr, csr_arrays

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray, spmatrix

GraphLike: TypeAlias = "GridGraph | sparray | spmatrix | ArrayLike"

_FLAWS = {
    "bad_index": "{name} has broken sparse indices; {name}.check_format() will say more",
    "not_finite": "{name} must be finite, but {entry}",
    "negative": "{name} must not have negative weights, but {entry}; clip or shift them",
    "asymmetric": (
        "{name} must be symmetric, but {entry} and {mirror}; symmetrize it with "
        "({name} + {name}.T) / 2, or with {name} + {name}.T if it holds one triangle"
    ),
}


def compile_graph(graph: GraphLike, context: _core.Context, name: str = "graph") -> _core.Graph:
    """Check a graph and view it. A canonical CSR matrix of floats is not copied."""
    if is_stencil(graph):
        return graph.compiled()
    return _compile(as_matrix(graph, context, name), context, name, may_repel=False)[0]


def compile_signed(
    graph: GraphLike, context: _core.Context, name: str = "graph"
) -> tuple[_core.Graph, bool]:
    """Do the same for a graph that may have negative weights, and say whether it has."""
    if is_stencil(graph):
        compiled = graph.compiled()
        return compiled, _core.has_negative_weight(compiled, context)
    return _compile(as_matrix(graph, context, name), context, name, may_repel=True)


def as_matrix(graph: GraphLike, context: _core.Context, name: str) -> csr_array:
    """Return a square matrix as CSR, without a check of its entries."""
    if isinstance(graph, GridGraph):
        graph = graph.tocsr(n_threads=context.n_threads)
    return as_csr(graph, name)


def as_rows(matrix: csr_array) -> _core.Rows:
    """Return the arrays of a CSR matrix in the kernels' types."""
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.int32), matrix.data.astype(float)


def grid_shape_of(graph: GraphLike) -> tuple[int, ...] | None:
    return graph.grid_shape if isinstance(graph, GridGraph) else None


def as_node_values(
    values: ArrayLike, name: str, n: int, grid_shape: tuple[int, ...] | None
) -> NDArray[Any]:
    """Return an array of one value per node, in the shape that it has."""
    array = as_real_array(values, name)
    if array.shape not in ((n,), grid_shape):
        grid = "" if grid_shape is None else f" or {grid_shape}"
        raise ValueError(
            f"{name} must have one value per node, shape ({n},){grid}; got {array.shape}"
        )
    return array


def as_pairs(
    pairs: ArrayLike | None, name: str, n: int, grid_shape: tuple[int, ...] | None
) -> NDArray[np.intp]:
    """Return an (m, 2) array of nodes. On a grid, a node may be given by its coordinates."""
    if isinstance(pairs, Set | Iterator):
        pairs = list(pairs)
    if pairs is None or (
        isinstance(pairs, Sized) and not hasattr(pairs, "nnz") and len(pairs) == 0
    ):
        return np.empty((0, 2), np.intp)
    array = as_real_array(pairs, name)
    if array.dtype.kind not in "iu":
        raise TypeError(
            f"{name} must hold node numbers, which are integers; got dtype {array.dtype}"
        )
    by_place = grid_shape is not None and array.shape[1:] == (2, len(grid_shape))
    if not by_place and array.shape[1:] != (2,):
        raise ValueError(
            f"{name} must be pairs of nodes, as in [(0, 1), (4, 7)]; got shape {array.shape}"
        )
    extents = grid_shape if grid_shape is not None and by_place else (n,)
    places = array.reshape(-1, len(extents))
    if (outside := ((places < 0) | (places >= extents)).any(axis=1)).any():
        place = places[outside.argmax()].tolist()
        raise ValueError(
            f"{name} names pixel {tuple(place)}, but the grid has shape {grid_shape}"
            if by_place
            else f"{name} names node {place[0]}, but the graph's nodes are 0 to {n - 1}"
        )
    return np.ravel_multi_index(tuple(places.astype(np.intp).T), extents).reshape(-1, 2)


def _compile(
    matrix: csr_array, context: _core.Context, name: str, *, may_repel: bool
) -> tuple[_core.Graph, bool]:
    result = _view(matrix, context, False)
    if isinstance(result, tuple) and result[0] != "bad_index" and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        result = _view(matrix, context, False)
    repels = may_repel and isinstance(result, tuple) and result[0] == "negative"
    if repels:
        result = _view(matrix, context, True)
    if not isinstance(result, tuple):
        return result, repels
    flaw, row, col = result
    if flaw == "bad_index":
        raise ValueError(_FLAWS[flaw].format(name=name))
    entry, mirror = (f"{name}[{i}, {j}] is {matrix[i, j]:g}" for i, j in [(row, col), (col, row)])
    raise ValueError(_FLAWS[flaw].format(name=name, entry=entry, mirror=mirror))


def _view(
    matrix: csr_array, context: _core.Context, is_signed: bool
) -> _core.Graph | tuple[str, int, int]:
    return _core.sparse_graph(*csr_arrays(matrix), context, is_signed)


def is_stencil(graph: object) -> TypeGuard[GridGraph]:
    """Tell whether the spectral kernels read it as it is. Other weights would be rounded."""
    return isinstance(graph, GridGraph) and graph.dtype == np.float32
