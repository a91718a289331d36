"""What others would run for the same jobs. It needs benchmarks/requirements.txt."""

import itertools
import warnings
from collections.abc import Callable

import numpy as np
import primme
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import eigsh
from skimage import graph, segmentation
from sklearn.manifold import spectral_embedding

from suite.inputs import N_VECTORS, Photo

#: Given a tolerance, returns vectors x of ``(D - W) x = value D x``.
Eigensolver = Callable[[float], NDArray[np.floating]]


def eigensolvers(weights: sparse.csr_array) -> dict[str, tuple[Eigensolver, list[float]]]:
    """Return each solver with its tolerances, loosest first. Normalizing the matrix is free."""
    weights = weights.astype(float)
    scale = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    double = (scale @ weights @ scale).tocsr()
    single = double.astype(np.float32)
    start = np.random.default_rng(0).normal(size=weights.shape[0])

    def arpack(matrix: sparse.csr_array) -> Eigensolver:
        v0 = start.astype(matrix.dtype)
        return lambda tol: scale @ eigsh(matrix, N_VECTORS, which="LA", tol=tol, v0=v0, ncv=64)[1]

    def davidson(tol: float) -> NDArray[np.floating]:
        return scale @ primme.eigsh(single, N_VECTORS, which="LA", tol=tol)[1]

    def amg(tol: float) -> NDArray[np.floating]:
        options = {"eigen_solver": "amg", "drop_first": False, "random_state": 0}
        with warnings.catch_warnings(action="ignore"):
            return spectral_embedding(weights, n_components=N_VECTORS, eigen_tol=tol, **options)

    ladder = [3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6]
    return {
        "eigsh float32": (arpack(single), ladder),
        "eigsh float64": (arpack(double), ladder),
        "PRIMME": (davidson, ladder),
        "scikit-learn AMG": (amg, [3e-2, 1e-2, *ladder]),
    }


def numpy_stencil(contours: NDArray[np.float32], radius: int) -> dict[int, NDArray[np.float32]]:
    """Return the diagonals above the affinity's main one, each padded to the number of pixels."""
    rows, cols = contours.shape
    padded = np.pad(contours, radius, constant_values=np.inf)
    rate = -10 / contours.max()

    def at(row: int, col: int) -> NDArray[np.float32]:
        return padded[radius + row :][:rows, radius + col :][:, :cols]

    diagonals = {}
    for offset in itertools.product(range(-radius, radius + 1), repeat=2):
        if offset <= (0, 0) or np.hypot(*offset) > radius:
            continue
        n_steps = max(map(abs, offset))
        line = np.floor(np.outer(np.arange(n_steps + 1), offset) / n_steps + 0.5).astype(int)
        strongest = contours
        for (r0, c0), (r1, c1) in itertools.pairwise(line):
            strongest = np.maximum(strongest, at(r1, c1))
            if r0 != r1 and c0 != c1:  # A diagonal step takes the easier way round the corner.
                strongest = np.maximum(strongest, np.minimum(at(r0, c1), at(r1, c0)))
        diagonals[offset[0] * cols + offset[1]] = np.exp(rate * strongest).ravel()
    return diagonals


def numpy_affinity(contours: NDArray[np.float32], radius: int) -> sparse.csr_array:
    """Return the affinity in the form that the other eigensolvers take."""
    stencil = numpy_stencil(contours, radius)
    diagonals = [weights[:-step] for step, weights in stencil.items()]
    offsets = [*stencil, *(-step for step in stencil)]
    return sparse.diags_array(2 * diagonals, offsets=offsets, format="csr")


def superpixel_cut(photo: Photo) -> NDArray[np.integer]:
    superpixels = segmentation.slic(photo, n_segments=400, compactness=30)
    regions = graph.rag_mean_color(photo, superpixels, mode="similarity")
    return graph.cut_normalized(superpixels, regions, rng=0)


def felzenszwalb(photo: Photo) -> NDArray[np.integer]:
    return segmentation.felzenszwalb(photo, scale=300, sigma=0.8, min_size=200)
