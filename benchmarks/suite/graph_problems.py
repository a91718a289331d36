"""Seeded graphs that are not photos. Their nodes come in no helpful order, as in real data."""

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay

import pyncut

N_NEIGHBORS = 10


def points(n: int, dims: int, n_clusters: int) -> np.ndarray:
    """Return Gaussian blobs that overlap enough for their neighbours to form one graph."""
    rng = np.random.default_rng(0)
    spread = 2 * np.sqrt(n_clusters) if dims == 2 else 4.5 / np.sqrt(dims)
    centres = rng.uniform(-1, 1, (n_clusters, dims)) * spread * (1 if dims == 2 else np.sqrt(3))
    return centres[rng.integers(n_clusters, size=n)] + rng.normal(size=(n, dims))


def from_pairs(n: int, first: np.ndarray, second: np.ndarray) -> sparse.csr_array:
    pairs = np.array([first, second], np.int32)[:, first != second]
    graph = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n, n))
    return (graph + graph.T).sign()


def neighbours_2d(n: int, n_clusters: int) -> sparse.csr_array:
    return pyncut.feature_affinity(points(n, 2, n_clusters), n_neighbors=N_NEIGHBORS).astype(float)


def neighbours_50d(n: int, n_clusters: int) -> sparse.csr_array:
    """Above 100,000 points, half of the neighbours come from each of two random batches."""
    features = points(n, 50, n_clusters)
    if n <= 100_000:
        return pyncut.feature_affinity(features, n_neighbors=N_NEIGHBORS).astype(float)
    halves = []
    for seed in (1, 2):
        order = np.random.default_rng(seed).permutation(n)
        batches = np.array_split(features[order], n // 10_000)
        graphs = [pyncut.feature_affinity(each, n_neighbors=N_NEIGHBORS // 2) for each in batches]
        back = order.argsort()
        halves.append(sparse.block_diag(graphs, format="csr")[back][:, back].sorted_indices())
    return sparse.csr_array(halves[0] + halves[1], dtype=float)


def mesh(n: int, n_clusters: int) -> sparse.csr_array:
    """Return the edges of a triangulated plate, which has no clusters of its own."""
    corners = Delaunay(np.random.default_rng(0).random((n, 2)) * [1.5, 1]).simplices
    return from_pairs(n, corners.ravel(), np.roll(corners, 1, axis=1).ravel())


def power_law(n: int, n_clusters: int) -> sparse.csr_array:
    """Return communities whose degrees have the exponent 2.5; a fifth of the links go anywhere."""
    rng = np.random.default_rng(0)
    first = np.repeat(np.arange(n), 5)
    size = n // n_clusters
    community = np.minimum(first // size, n_clusters - 1)
    astray = rng.random(first.size) < 0.2
    community[astray] = rng.integers(n_clusters, size=astray.sum())
    second = community * size + (size * rng.random(first.size) ** 3).astype(int)
    names = rng.permutation(n)
    return from_pairs(n, names[first], names[second])


KINDS = {"2-D": neighbours_2d, "50-D": neighbours_50d, "mesh": mesh, "power-law": power_law}
