"""The affinities that scikit-learn's spectral clustering offers. It imports scikit-learn."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import pairwise
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_symmetric, gen_batches

from pyncut import _core
from pyncut._runtime import require_memory
from pyncut.graphs.features import as_points, nearest, symmetric_graph

#: The kernels of the form ``exp(-gamma * distance)``, with their distances.
DECAYING = {
    "rbf": lambda rows: pairwise.euclidean_distances(rows, squared=True),
    "laplacian": pairwise.manhattan_distances,
    "chi2": lambda rows: -pairwise.additive_chi2_kernel(rows),
}
_OF_PRODUCTS = ("poly", "polynomial", "sigmoid")

#: With a gamma from the data, every sample has a link of at least ``exp(-_TETHER)``.
_TETHER = 4


def kernel_matrix(
    rows: Any, kernel: Any, gamma: float | None, options: dict[str, Any]
) -> tuple[NDArray[np.float64], float | None]:
    """Return the kernel of all pairs of rows, and its gamma if it has one."""
    require_memory(
        30 * rows.shape[0] ** 2,
        f"a kernel of all pairs of {rows.shape[0]:,} samples",
        "pass affinity='self_tuning' or 'nearest_neighbors', which link only neighbours",
    )
    if kernel in tuple(DECAYING):
        if kernel == "rbf" and not sparse.issparse(rows):
            rows = rows - np.median(rows, axis=0)  # Far from 0, the expanded squares cancel.
        matrix = DECAYING[kernel](rows)
        if gamma is None:
            gamma = _decay_rate(matrix)
            _tether_outliers(matrix, _TETHER / gamma)
        matrix *= -gamma
        return np.exp(matrix, out=matrix), gamma
    if kernel not in _OF_PRODUCTS:
        gamma = None
    elif gamma is None:
        gamma = rows.shape[0] / (float(np.square(_entries(rows)).sum()) or rows.shape[0])
    return kernel_between(rows, None, kernel, gamma, options), gamma


def kernel_between(
    rows: Any, others: Any, kernel: Any, gamma: float | None, options: dict[str, Any]
) -> NDArray[np.float64]:
    options = options if gamma is None else options | {"gamma": gamma}
    return np.asarray(
        pairwise.pairwise_kernels(rows, others, kernel, filter_params=True, **options)
    )


def connectivity(rows: Any, count: int, metric: str, context: _core.Context) -> sparse.csr_array:
    """Return 1 where two rows choose each other, and 1/2 where one does. Each chooses itself."""
    n = rows.shape[0]
    if count > n:
        raise ValueError(f"n_neighbors is {count}, but there are only n_samples = {n}")
    if metric == "euclidean" and not sparse.issparse(rows):
        others, _ = nearest(as_points(rows, count), count - 1, context)
        found = np.column_stack([np.arange(n, dtype=np.int32), others])
    else:
        search = NearestNeighbors(n_neighbors=count, metric=metric, n_jobs=context.n_threads)
        found = search.fit(rows).kneighbors(rows, return_distance=False)
    return symmetric_graph(found, np.ones(found.shape))


def links_of(affinity: Any) -> sparse.csr_array:
    """Return the graph that scikit-learn would cut: made symmetric, and without the diagonal."""
    if sparse.issparse(affinity):
        graph = sparse.csr_array(check_symmetric(affinity))
        graph = graph - sparse.diags_array(graph.diagonal())
        return (graph + graph.T) / 2
    if not np.isfinite(affinity).all():
        raise ValueError("the affinity is not finite; scale X down, or choose another kernel")
    affinity = check_symmetric(affinity)
    # A link that is a trifle to both of its ends changes nothing, and most of a narrow kernel is.
    strength = np.abs(affinity)
    np.fill_diagonal(strength, 0)
    kept = strength > 1e-12 * strength.max(axis=1, keepdims=True)
    del strength
    kept |= kept.T
    index = np.int32 if kept.size < 2**31 else np.int64
    columns = np.broadcast_to(np.arange(len(kept), dtype=index), kept.shape)[kept]
    starts = np.append(0, kept.sum(axis=1).cumsum()).astype(index)
    weights = (affinity[kept] + affinity.T[kept]) / 2
    return sparse.csr_array((weights, columns, starts), shape=kept.shape)


def _entries(rows: Any) -> Any:
    return rows.data if sparse.issparse(rows) else rows


def _has_neighbour(distances: NDArray[np.float64], length: float) -> NDArray[np.bool_]:
    return np.asarray((distances <= length).sum(axis=1) > 1)


def _tether_outliers(distances: NDArray[np.float64], length: float) -> None:
    """Bring each row with no other within `length` that near to the closest row that has one."""
    is_linked = _has_neighbour(distances, length)
    lone = np.flatnonzero(~is_linked)
    anchors = np.where(is_linked, distances[lone], np.inf).argmin(axis=1)
    distances[lone, anchors] = distances[anchors, lone] = length


def _decay_rate(distances: NDArray[np.float64]) -> float:
    """Return the gamma at which a typical row's sqrt(n)-th neighbour has the weight exp(-2)."""
    n = len(distances)
    rank = math.isqrt(n) - 1
    reach = np.empty(n)
    for batch in gen_batches(n, 256):
        block = distances[batch]
        # Copies of a row are at no distance, but for rounding, and tell nothing of the scale.
        block = np.where(block > 1e-13 * np.median(block[:, :: 1 + n // 64]), block, np.inf)
        block.partition(rank, axis=1)
        block = block[:, : rank + 1]
        reach[batch] = block.max(axis=1, where=block < np.inf, initial=0)
    if not reach.any():
        return 1.0
    # The mean widens the kernel for sparse tails. Outliers would flatten it, so they are capped,
    # and then left out if they have no link even so.
    reach = np.minimum(reach, 100 * np.median(reach[reach > 0]))
    is_linked = _has_neighbour(distances, _TETHER * reach.mean() / 2)
    return 2 / float(reach[is_linked].mean())
