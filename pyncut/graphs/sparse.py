"""Reading any sparse or dense square matrix as compressed rows."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyncut._checks import as_real_array, exact_dtype
from pyncut._runtime import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def as_csr(graph: Any, name: str, *, keep_integers: bool = False) -> csr_array:
    """Return a matrix of floats, or of int64 if asked. It may share the caller's arrays."""
    from scipy import sparse

    if not sparse.issparse(graph):
        graph = as_real_array(graph, name)
    if graph.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, got dtype {graph.dtype}")
    if len(graph.shape) != 2 or graph.shape[0] != graph.shape[1] or graph.shape[0] == 0:
        raise ValueError(f"{name} must be a square matrix of affinities, got shape {graph.shape}")
    if graph.shape[0] >= 2**31:
        raise ValueError(f"{name} may have at most 2**31 - 1 nodes, got {graph.shape[0]:,}")
    node_bytes = 100 if keep_integers else 400  # For a minimum cut, or for eigenvectors.
    require_memory(node_bytes * graph.shape[0], f"a graph of {graph.shape[0]:,} nodes", "use fewer")

    def widened(values: NDArray[Any]) -> NDArray[Any]:
        if keep_integers:
            return values.astype(exact_dtype([values], name), copy=False)
        return values.astype(np.float32 if values.dtype.char in "?ef" else np.float64, copy=False)

    if isinstance(graph, np.ndarray):
        require_memory(40 * graph.size, f"a dense graph of shape {graph.shape}", "make it sparse")
        graph = widened(graph)
    elif graph.format == "coo":  # Duplicates must add in a type in which they cannot overflow.
        graph = sparse.coo_array((widened(graph.data), graph.coords), graph.shape)
        may_wrap = graph.dtype == np.int64 and graph.data.sum(dtype=float) > 2**62
        if may_wrap and (largest := graph.astype(float).tocsr().max()) > 2**63:
            raise ValueError(
                f"{name} must be below 2**63 as integers, but entries add to {largest}"
            )
    elif graph.format in ("csc", "bsr"):  # SciPy converts these on trust, and may crash.
        try:
            copy.copy(graph).check_format()
        except ValueError as error:
            raise ValueError(f"{name} has broken sparse indices: {error}") from error
    is_csr = getattr(graph, "format", None) == "csr"
    matrix = copy.copy(graph) if is_csr else sparse.csr_array(graph)
    matrix.data = widened(matrix.data)  # The container is ours, if not its arrays.
    return matrix


def csr_arrays(matrix: csr_array) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[Any]]:
    """Return the row starts, columns and values in the kernels' types, not yet checked."""
    indices = matrix.indices
    if indices.dtype != np.int32:  # Bad ones must not wrap round to good ones.
        in_range = indices.view(f"u{indices.itemsize}").max(initial=0) < matrix.shape[0]
        indices = indices.astype(np.int32) if in_range else np.full(indices.shape, -1, np.int32)
    return matrix.indptr.astype(np.intp), indices, np.ascontiguousarray(matrix.data)
