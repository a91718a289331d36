"""Time pyncut beside its peers on BSDS500 val photos, and print the table of docs/performance.md.

    python benchmarks/speed.py BSDS500 [--photos N] [--only affinity segment ...]

The eigensolver peers take some minutes a photo. Memory is read from /proc, so on Linux only.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

import pyncut

import peers
from suite.inputs import N_SEGMENTS, N_VECTORS, RADIUS, Photo, pixel_graph, resized
from trials import Row, log, megabytes, milliseconds, reset_peak_memory, run_trials, timed

ALLOWED_ERROR = 0.01


def ritz_values(weights: sparse.csr_array, vectors: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the best values in the span of `vectors`, so that no solver is taken at its word."""
    x = vectors.astype(float)
    weighted = weights.sum(axis=1)[:, None] * x
    return linalg.eigvalsh(x.T @ (weighted - weights @ x), x.T @ weighted)


def eigenvectors(photo: Photo) -> Iterator[Row]:
    graph = pixel_graph(photo)
    matrix = graph.tocsr()
    exact = matrix.astype(float)
    truth = ritz_values(exact, pyncut.spectral_embedding(graph, N_VECTORS, tol=1e-7).vectors)

    def error(values: NDArray[np.float64]) -> float:
        return float(np.abs(values[1:] / truth[1:] - 1).max())

    fastest = np.inf
    for name, (solve, tolerances) in peers.eigensolvers(matrix).items():
        for tol in tolerances:
            took, vectors = timed(partial(solve, tol))
            off = error(ritz_values(exact, vectors))
            log(f"  {name}, tol {tol:g}: {took:.0f} ms, off by {off:.2%}")
            if off <= ALLOWED_ERROR:
                fastest = min(fastest, took)
            if took >= fastest:  # A tighter tolerance would only take longer.
                break

    for job, given, solver in [
        ("Eigenvectors of a `GridGraph`", graph, "auto"),
        ("The same graph as a CSR matrix", matrix, "auto"),
        ('The CSR matrix with `solver="lanczos"`', matrix, "lanczos"),
    ]:
        solve = partial(pyncut.spectral_embedding, given, N_VECTORS, solver=solver)
        result = solve()
        off = max(error(result.values), error(ritz_values(exact, result.vectors)))
        log(f"  {job}: {result.n_products} products, off by {off:.2%}")
        if off > ALLOWED_ERROR:
            raise AssertionError("pyncut missed its tolerance")
        yield Row(job, milliseconds(solve, 3), fastest)


def affinity(photo: Photo) -> Iterator[Row]:
    contours = pyncut.detect_contours(photo, method="energy")
    ours = partial(pyncut.intervening_contour_affinity, contours, radius=RADIUS)
    matrix = partial(peers.numpy_affinity, contours, RADIUS)
    stencil = partial(peers.numpy_stencil, contours, RADIUS)
    found, expected = ours().tocsr(), matrix().sorted_indices()
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, rtol=1e-4)
    took = milliseconds(ours, 21)
    yield Row("The affinity; NumPy, as a CSR matrix", took, milliseconds(matrix))
    yield Row("The affinity; NumPy, as bare diagonals", took, milliseconds(stencil))


def segment(photo: Photo) -> Iterator[Row]:
    yield Row(
        "`segment(photo, 8)`; `slic` and `cut_normalized`",
        milliseconds(partial(pyncut.segment, photo, N_SEGMENTS)),
        milliseconds(partial(peers.superpixel_cut, photo), 3),
    )


def hierarchy(photo: Photo) -> Iterator[Row]:
    yield Row(
        "`segment_hierarchy`; `felzenszwalb`",
        milliseconds(partial(pyncut.segment_hierarchy, photo)),
        milliseconds(partial(peers.felzenszwalb, photo)),
    )


def cost_of_solving(photo: Photo) -> tuple[float, float]:
    """Return the time, and the memory of the graph and the solve together."""
    graph = pixel_graph(photo)
    reset_peak_memory()
    before = megabytes("VmRSS") - graph.weights.nbytes / 1e6
    took = milliseconds(partial(pyncut.spectral_embedding, graph, N_VECTORS), 3)
    return took, megabytes("VmHWM") - before


def cost_of_segmenting(photo: Photo) -> tuple[float, float]:
    """Return the time, and the memory of the whole process."""
    return milliseconds(partial(pyncut.segment, photo, N_SEGMENTS), 3), megabytes("VmHWM")


def growth(photo: Photo) -> Iterator[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for job, cost, size in [
            ("Eigenvectors, ten times the pixels", cost_of_solving, "10x"),
            ("`segment`, 12 megapixels", cost_of_segmenting, "12 MP"),
        ]:
            large, small = fresh.map(cost, [resized(photo, size), photo])
            yield Row(f"{job}: time", large[0], small[0])
            yield Row(f"{job}: memory", large[1], small[1], "MB")


TRIALS = {each.__name__: each for each in (eigenvectors, affinity, segment, hierarchy, growth)}


if __name__ == "__main__":
    run_trials(TRIALS, __doc__)
