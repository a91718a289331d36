import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import KDTree

import pyncut
from pyncut import spectral_embedding

from helpers import clique, dense_values, grid, masses, path, photo, ring, weighted_grid

SOLVERS = ["lanczos", "multilevel"]


def neighbours(n_dims):
    points = np.random.default_rng(0).random((700, n_dims))
    cols = KDTree(points).query(points, 9)[1][:, 1:].ravel()
    links = sparse.csr_array((np.ones(cols.size), (np.arange(700).repeat(8), cols)), (700, 700))
    return links + links.T


def pixels():
    contours = pyncut.detect_contours(photo(16), method="energy")
    return pyncut.intervening_contour_affinity(contours, radius=3)


def star_of_cliques():
    hub = sparse.csr_array(([1.0] * 79, ([0] * 79, range(1, 80))), (80, 80))
    return sparse.kron(np.eye(80), clique(6)) + sparse.kron(hub + hub.T, np.diag([0.1] + [0] * 5))


def bridged(parts, ends, weight=1.0):
    graph = sparse.block_diag(parts).tolil()
    for a, b in ends:
        graph[a, b] = graph[b, a] = weight
    return graph.tocsr()


def star(n):
    return bridged([sparse.csr_array((n, n))], [(0, leaf) for leaf in range(1, n)])


def bipartite(left, right):
    return sparse.block_array([[None, np.ones((left, right))], [np.ones((right, left)), None]])


def two_faint_blocks(n):
    side = np.arange(n) % 2
    return np.where(side[:, None] == side, 1, 0.8)


GRAPHS = {
    "pixels": pixels,
    "grid": lambda: grid(30, 30),
    "weighted": lambda: weighted_grid(photo(18)[..., 1] / 255, 10),
    "plane": lambda: neighbours(2),
    "high-dimensional": lambda: neighbours(12),
    "pieces": lambda: sparse.block_diag([grid(15, 20), ring(150), [[0]], [[2]], clique(30)]),
    "self-links": lambda: grid(20, 30) + sparse.diags_array(1e3 * (np.arange(600) % 97 == 0)),
    "78 equal values": star_of_cliques,
    "complete": lambda: clique(200),
    "two faint blocks": lambda: two_faint_blocks(400),
    "linked faint blocks": lambda: bridged([two_faint_blocks(150)] * 3, [(0, 150), (1, 300)], 1e-3),
    "bipartite parts": lambda: bridged(
        [*[bipartite(39, 77)] * 3, path(60), star(76)], [(5, 200), (120, 350), (380, 410)], 3
    ),
    "stars on a grid": lambda: bridged(
        [grid(25, 24), *[star(100)] * 3], [(0, 600), (310, 700), (599, 800)]
    ),
}


@functools.cache
def solved(name):
    graph = GRAPHS[name]()
    matrix = sparse.csr_array(graph.tocsr() if hasattr(graph, "tocsr") else graph).astype(float)
    return graph, matrix, dense_values(matrix)


def assert_within(values, truth, tol):
    truth = np.asarray(truth)[: len(values)]
    assert (np.abs(values - truth) <= tol * truth + 1e-12).all()


@pytest.mark.parametrize("tol", [0.01, 1e-8])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", GRAPHS)
def test_agrees_with_a_dense_solve(simd, name, solver, tol):
    graph, matrix, truth = solved(name)
    result = spectral_embedding(graph, 10, solver=solver, tol=tol)
    assert result.converged
    assert_within(result.values, truth, tol)

    x, mass = result.vectors, masses(matrix)[:, None]
    assert_allclose(x.T @ (mass * x), np.eye(10), atol=1e-5 if tol > 1e-4 else 1e-10)
    residuals = matrix.sum(axis=1)[:, None] * x - matrix @ x - result.values * mass * x
    norms = np.linalg.norm(residuals / np.sqrt(mass), axis=0)
    assert_allclose(result.residuals, norms, atol=tol / 1000)
    assert norms.max() <= tol


@pytest.mark.parametrize("tol", [0.01, 1e-8])
@pytest.mark.parametrize("solver", ["auto", *SOLVERS])
def test_repeated_values_are_all_found(solver, tol):
    values = spectral_embedding(grid(20, 20), 3, solver=solver, tol=tol).values
    assert_allclose(values, [0, 0.00664571, 0.00664571], rtol=max(tol, 1e-6))
    values = spectral_embedding(ring(200), 5, solver=solver, tol=tol).values
    assert_within(values, 1 - np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 200), tol)


@pytest.mark.parametrize("solver", SOLVERS)
def test_one_value_below_a_vast_cluster_is_found(solver):
    assert_within(
        spectral_embedding(two_faint_blocks(1500), 2, solver=solver).values, [0, 8 / 9], 0.01
    )
    stars = bridged([star(800)] * 2, [(0, 800)])
    assert_within(spectral_embedding(stars, 2, solver=solver).values, [0, 1 / 800], 0.01)


@pytest.mark.parametrize("seed", range(40))
def test_unlike_parts_joined_at_random(seed):
    rng = np.random.default_rng(seed)
    kinds = [star, clique, path, lambda n: grid(n // 9, 9), lambda n: bipartite(n // 3, n // 2)]
    parts = [sparse.csr_array(rng.choice(kinds)(n)) for n in rng.integers(20, 200, 6)]
    ends = rng.integers(sum(part.shape[0] for part in parts), size=(9, 2))
    graph = bridged(parts, ends, 10 ** rng.uniform(-4, 1))
    truth = dense_values(graph)
    for count in (3, 8, 16):
        assert_within(spectral_embedding(graph, count).values, truth, 0.01)


def test_hundreds_of_vectors():
    graph = grid(20, 25)
    assert_within(spectral_embedding(graph, 200).values, dense_values(graph), 1e-9)


def test_multilevel_needs_few_products_on_a_photo():
    graph = pyncut.intervening_contour_affinity(pyncut.detect_contours(photo(3), method="energy"))
    result = spectral_embedding(graph, 16)
    assert result.n_products <= 10
    assert_within(result.values, spectral_embedding(graph, 16, solver="lanczos").values, 0.01)


def test_values_of_a_long_path_are_right_though_tiny():
    truth = 2 * np.sin(np.pi * np.arange(6) / (2 * 49_999)) ** 2
    assert_within(spectral_embedding(path(50_000), 6).values, truth, 0.01)


def test_links_over_hundreds_of_orders_of_magnitude():
    graph = weighted_grid(np.random.default_rng(0).normal(0, 0.3, (34, 34)), 300)
    result = spectral_embedding(graph, 8)
    assert result.converged
    assert_within(result.values, dense_values(graph), 0.01)


def test_small_and_degenerate_graphs():
    assert_array_equal(spectral_embedding(sparse.block_diag([path(40)] * 6), 6).values, 0)
    assert_allclose(spectral_embedding(path(3), 3).values, [0, 1, 2])
    assert_allclose(spectral_embedding(clique(7), 7).values, [0] + [7 / 6] * 6)
    assert_allclose(spectral_embedding([[0]], 1).vectors, [[1]])
    vectors = spectral_embedding(np.zeros((5, 5)), 3).vectors
    assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-15)


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
def test_values_do_not_depend_on_the_unit(scale):
    _, matrix, truth = solved("weighted")
    assert_within(spectral_embedding(scale * matrix, 5, solver="multilevel").values, truth, 0.01)


@pytest.mark.parametrize("solver", SOLVERS)
def test_stopping_short_is_never_silent(solver):
    with pytest.warns(pyncut.ConvergenceWarning, match="max_products"):
        result = spectral_embedding(grid(60, 60), 4, solver=solver, tol=1e-9, max_products=6)
    assert not result.converged
    assert result.n_products <= 6


def test_result_pickles_prints_and_shows():
    result = spectral_embedding(pixels(), 4)
    assert_array_equal(pickle.loads(pickle.dumps(result)).vectors, result.vectors)
    assert repr(result).startswith("Embedding(4 vectors of 1,024 nodes")
    assert result._repr_png_().startswith(b"\x89PNG")
    assert not result.vectors.flags.writeable


def broken_indices():
    graph = path(4)
    graph.indices[2] = 99
    return graph


@pytest.mark.parametrize(
    ("graph", "options", "error", "words"),
    [
        (path(3), {"n_vectors": 5}, ValueError, "n_vectors is 5, but the graph has only 3"),
        (path(3), {"n_vectors": 2.0}, TypeError, "n_vectors must be an integer"),
        (path(3), {"solver": "amg"}, ValueError, "solver must be one of"),
        (path(3), {"tol": 0}, ValueError, "tol must be greater"),
        (path(3), {"rng": "a"}, TypeError, "rng must be"),
        (path(3), {"n_threads": 0}, ValueError, "n_threads must be at least 1"),
        (np.ones((2, 3)), {}, ValueError, r"square.*\(2, 3\)"),
        ([[0, np.nan], [np.nan, 0]], {}, ValueError, r"finite, but graph\[0, 1\] is nan"),
        ([[0, -1], [-2, 0]], {}, ValueError, "must be symmetric"),
        ([[0, 1], [2, 0]], {}, ValueError, r"graph\[0, 1\] is 1 and graph\[1, 0\] is 2"),
        (path(3) * 1j, {}, TypeError, "real numbers"),
        (path(3) * 1e308, {}, ValueError, "scale them down"),
        (broken_indices(), {}, ValueError, "broken sparse indices"),
        (path(10**6), {"n_vectors": 10**5}, MemoryError, "GB.*ask for fewer"),
    ],
)
def test_bad_input_is_named(graph, options, error, words):
    with pytest.raises(error, match=words):
        spectral_embedding(graph, **{"n_vectors": 2, **options})
