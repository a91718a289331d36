"""Graphs of nearest neighbours over rows of features."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_count, as_real_array
from pyncut._runtime import Progress, make_context, require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Weaker links are dropped. They change no cut, and would send the solver to double precision.
_WEAKEST = 1e-6


def feature_affinity(
    features: ArrayLike,
    *,
    n_neighbors: int = 10,
    n_threads: int | None = None,
    progress: Progress = None,
) -> csr_array:
    """Link each row of `features` to its nearest neighbours, on a scale taken from the data.

    A row gives a neighbour at the Euclidean distance d the weight ``exp(-(d / s)**2)``, where s is
    the distance to the middle one of its neighbours. A link is the mean of what its two ends give.
    So units do not matter, dense and sparse clusters are treated alike, and no outlier is cut off.

    The search is exact, in single precision, and its memory is linear. Its time is nearly linear
    in a few dimensions, and quadratic in many.

    Parameters
    ----------
    features : (n, dims) array or CPU tensor
        Finite real numbers. Columns are not rescaled one by one.
    n_neighbors : int
        How many other rows each row chooses, if there are that many. Where repeated rows would
        crowd out the rest, they count as one neighbour, and are tied to their first copy.
    n_threads : int, optional
        By default all that the process may use. It never changes the result.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    (n, n) scipy.sparse.csr_array of float32
        Symmetric, and without self-links.

    References
    ----------
    Zelnik-Manor and Perona, "Self-tuning spectral clustering", NIPS 2004, for local scales.

    Examples
    --------
    >>> from pyncut import normalized_cut
    >>> graph = feature_affinity([[0], [1], [2], [50], [60], [70]], n_neighbors=2)
    >>> normalized_cut(graph, 2).labels
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    """
    context = make_context(n_threads, progress)
    count = as_count(n_neighbors, "n_neighbors")
    points = as_points(features, count)
    found, squares = nearest(points, count, context)
    if squares.size and ((squares == 0).mean() > 0.1 or not _scales(squares).all()):
        graph = symmetric_graph(*_links_of_copies(points, count, context))
    else:
        graph = symmetric_graph(found, _weights(squares))
    context.report(1.0)
    return graph


def as_points(features: Any, n_neighbors: int) -> NDArray[np.float32]:
    """Check features, and move them to where single precision serves their distances best."""
    if hasattr(features, "detach"):  # NumPy reads no tensor that has a gradient, nor bfloat16.
        features = features.detach()
        features = features.float() if features.element_size() < 4 else features
    if hasattr(features, "toarray"):
        raise TypeError("features must not be sparse; pass features.toarray(), or reduce them")
    array = as_real_array(features, "features")
    if array.ndim != 2:
        raise ValueError(
            f"features must have shape (n, dims), got {array.shape}; reshape them to one row each"
        )
    n = len(array)
    require_memory(
        16 * array.size + 64 * n * min(n_neighbors, n),
        f"linking features of shape {array.shape} to {n_neighbors} neighbours",
        "use fewer rows or neighbours",
    )
    if not (finite := np.isfinite(array)).all():
        row, col = np.unravel_index(finite.argmin(), array.shape)
        raise ValueError(f"features must be finite, but [{row}, {col}] is {array[row, col]}")
    # Medians, so that a wild value costs the other rows no digits. Halves cannot overflow.
    points = np.multiply(array, 0.5, dtype=np.float64, order="C")
    sample = points[:: 1 + n // 1024]
    points -= np.median(sample, axis=0)
    reach = np.abs(sample).max(axis=1)
    unit = np.median(reach[reach > 0]) if reach.any() else np.abs(points).max()
    with np.errstate(over="ignore"):  # A power of two keeps equal distances equal.
        np.ldexp(points, -np.frexp(unit)[1], out=points)
    return np.asarray(points.clip(-1e15, 1e15, out=points), np.float32)


def nearest(
    points: NDArray[np.float32], count: int, context: _core.Context
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return up to `count` other rows for each row, nearest first, and the squared distances."""
    if (count := min(count, len(points) - 1)) == 0:
        return np.empty((len(points), 0), np.int32), np.empty((len(points), 0), np.float32)
    return _core.nearest_neighbours(points, count, context.stage(0, 0.95))


def symmetric_graph(found: NDArray[np.integer], weights: NDArray[np.floating]) -> csr_array:
    """Return the mean of the links from each row to `found`, and their mirror image."""
    from scipy import sparse

    n, count = found.shape
    starts = np.arange(n + 1, dtype=np.int32 if 2 * found.size < 2**31 else np.int64) * count
    columns = found.astype(starts.dtype).ravel()
    chosen = sparse.csr_array((weights.ravel() / 2, columns, starts), shape=(n, n))
    chosen.sort_indices()
    return chosen + chosen.T


def _scales(squares: NDArray[np.float32]) -> NDArray[np.float32]:
    return squares[:, squares.shape[1] // 2, None]


def _weights(squares: NDArray[np.float32]) -> NDArray[np.float32]:
    if squares.size == 0:
        return squares
    with np.errstate(over="ignore", under="ignore"):
        weights = np.exp(-squares / np.maximum(_scales(squares), np.finfo(np.float32).tiny))
    return np.where(weights < _WEAKEST, 0, weights)


def _links_of_copies(
    points: NDArray[np.float32], count: int, context: _core.Context
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Give each copy the links of its distinct row, and a stronger one to its first copy."""
    rows = (points + 0).view(f"V{points[0].nbytes}").ravel()  # Adding 0 turns -0 into 0.
    _, first, kind = np.unique(rows, return_index=True, return_inverse=True)
    found, squares = nearest(points[first], count, context)
    tie = np.float32(count) * (first[kind] != np.arange(len(points)))
    return (
        np.column_stack([first[found][kind], first[kind]]),
        np.column_stack([_weights(squares)[kind], tie]),
    )
