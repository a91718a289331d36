import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyncut import intervening_contour_affinity


def strongest_on_line(contours, start, end):
    n_steps = np.abs(end - start).max()
    points = [
        np.floor(start + (end - start) * t / n_steps + 0.5).astype(int) for t in range(n_steps + 1)
    ]
    strongest = contours[tuple(start)]
    for here, there in itertools.pairwise(points):
        ways = []  # Round the corner, one axis at a time.
        for order in itertools.permutations(np.flatnonzero(there != here)):
            at, met = here.copy(), []
            for axis in order:
                at[axis] = there[axis]
                met.append(contours[tuple(at)])
            ways.append(max(met))
        strongest = max(strongest, min(ways))
    return strongest


def slow_affinity(contours, radius, sigma):
    pixels = np.array(list(np.ndindex(contours.shape)))
    weights = np.zeros((contours.size, contours.size))
    for (i, p), (j, q) in itertools.permutations(enumerate(pixels), 2):
        if np.linalg.norm(p - q) <= radius:
            weights[i, j] = np.exp(-strongest_on_line(contours, p, q) / sigma)
    return weights


@pytest.mark.parametrize(
    ("shape", "radius"),
    [
        ((7, 9), 5),
        ((3, 37), 2.5),
        ((9, 2), 5),
        ((1, 12), 3),
        ((6, 1), 50),
        ((1, 1), 5),
        ((3, 4, 5), 3),
    ],
)
def test_agrees_with_walking_every_line(simd, shape, radius):
    rng = np.random.default_rng(0)
    contours = rng.random(shape) * (rng.random(shape) < 0.5)
    expected = slow_affinity(contours, radius, 0.3)
    graph = intervening_contour_affinity(contours, radius=radius, sigma=0.3)
    matrix = graph.tocsr()
    assert (graph.shape, graph.grid_shape) == (expected.shape, shape)
    assert matrix.has_canonical_format
    assert matrix.nnz == np.count_nonzero(expected)
    assert_allclose(matrix.toarray(), expected, rtol=1e-5)

    block = rng.normal(size=(contours.size, 11))
    assert_allclose(graph @ block, expected @ block, atol=1e-4)
    assert_allclose(graph @ block[:, 0], expected @ block[:, 0], atol=1e-4)
    assert_allclose(graph @ contours, (expected @ contours.ravel()).reshape(shape), atol=1e-4)


def test_no_link_slips_through_a_diagonal_contour():
    for contours in (np.eye(12), np.eye(12)[::-1]):
        weights = intervening_contour_affinity(contours).tocsr()
        left = (contours.cumsum(axis=1) == 0).ravel()
        assert weights[left][:, ~left].max() == pytest.approx(np.exp(-10))


def test_default_sigma_follows_the_unit_of_the_map():
    contours = np.random.default_rng(0).random((9, 8))
    expected = intervening_contour_affinity(contours, sigma=contours.max() / 10).weights
    assert_allclose(intervening_contour_affinity(255 * contours).weights, expected, rtol=1e-5)
    assert set(intervening_contour_affinity(np.zeros((4, 4))).tocsr().data) == {1}


def test_graph_pickles_and_prints():
    graph = intervening_contour_affinity(np.eye(12))
    assert_array_equal(pickle.loads(pickle.dumps(graph)) @ np.ones(144), graph @ np.ones(144))
    assert repr(graph) == "GridGraph(grid_shape=(12, 12), 80 links a pixel)"


@pytest.mark.parametrize(
    ("contours", "options", "error", "words"),
    [
        (np.ones(5), {}, ValueError, "contours must have shape"),
        ([[0, np.nan]], {}, ValueError, "contours must be finite"),
        ([[0, -1]], {}, ValueError, "contours must not be negative"),
        ([["a"]], {}, TypeError, "contours must be an array of real numbers"),
        (np.eye(3), {"radius": 0.5}, ValueError, "radius must be at least 1"),
        (np.eye(3), {"sigma": 0}, ValueError, "sigma must be greater than 0"),
        (np.eye(2000), {"radius": 2000}, MemoryError, "GB.*smaller radius"),
        (np.broadcast_to(0.0, (10**6, 10**6)), {}, ValueError, "1000000, 1000000"),
    ],
)
def test_bad_input_is_named(contours, options, error, words):
    with pytest.raises(error, match=words):
        intervening_contour_affinity(contours, **options)
