import itertools
import pickle

import numpy as np
import pytest
from guided_reference import SOLVES, dense, example
from numpy.testing import assert_array_equal
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

import pyncut
from pyncut import depth_cut, depth_relations, junction_relations

from helpers import clique, path, photo


@pytest.mark.parametrize("angle", [np.pi / 2, 0.3])
@pytest.mark.parametrize(("solver", "tol"), SOLVES)
def test_agrees_with_a_dense_hermitian_solve(angle, solver, tol):
    image = photo(28)
    graph = pyncut.intervening_contour_affinity(
        pyncut.detect_contours(image, method="energy"), radius=3, sigma=0.3
    )
    in_front = 0.1 * depth_relations(image[..., 0], step=60)
    a, r = dense(graph), dense(in_front)
    degrees = np.diag((a + r + r.T).sum(axis=1))
    hermitian = a + r * np.exp(1j * angle) + r.T * np.exp(-1j * angle)
    with threadpool_limits(1, "blas"):
        values, vectors = linalg.eigh(degrees - hermitian, degrees, subset_by_index=(0, 0))
    result = depth_cut(graph, in_front, 2, angle=angle, solver=solver, tol=tol)
    assert result.value == pytest.approx(values[0], rel=tol)
    assert abs(result.vector.conj() @ degrees @ vectors[:, 0]) == pytest.approx(1, abs=tol + 1e-9)


def test_tiny_graphs_against_brute_force():
    """The figure that has the most relations behind it and the least attraction cut."""
    figures = np.array(list(itertools.product([0, 1], repeat=8)))[1:-1]
    for seed in range(20):
        rng = np.random.default_rng(seed)
        side = rng.permutation([0, 0, 0, 0, 0, 1, 1, 1])
        half = np.triu(rng.random((8, 8)) * np.where(side[:, None] == side, 1, 0.1), 1)
        a, r = (
            half + half.T,
            rng.random((8, 8)) * np.where(side[:, None] > side, 0.5, 0.02) * clique(8),
        )
        best = max(figures, key=lambda f, a=a, r=r: f @ (r - r.T - a) @ (1 - f))
        assert_array_equal(depth_cut(a, r, 2, angle=np.pi / 2).labels, best)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_sheets_come_back_in_order_from_junctions_and_from_depth(order):
    sheets = example("depth_layers")
    image, truth = sheets.sheets([sheets.CORNERS[i] for i in order])
    for layers in sheets.cuts(image, -truth):
        assert (layers == truth).mean() > 0.98


def stacked(power, turn):
    """Three small sheets, each over the last: round at `power` 2, and square at infinity."""
    truth, cos, sin = np.zeros((150, 190), int), np.cos(turn), np.sin(turn)
    for layer, centre in enumerate([(55, 55), (85, 90), (62, 130)], 1):
        rows, cols = np.indices(truth.shape) - np.reshape(centre, (2, 1, 1))
        turned = [cos * rows + sin * cols, cos * cols - sin * rows]
        truth[np.linalg.norm(turned, power, axis=0) < 32] = layer
    return np.array([240, 90, 180, 20], np.uint8)[truth], truth


@pytest.mark.parametrize("method", ["learned", "energy"])
@pytest.mark.parametrize(("power", "turn"), [(2, 0), (np.inf, 0), (np.inf, 0.3)])
def test_every_cue_finds_all_layers_of_round_and_square_sheets(method, power, turn):
    image, truth = stacked(power, turn)
    contours = pyncut.detect_contours(image, method=method)
    graph = pyncut.intervening_contour_affinity(contours)
    pairs = [((50, 50), (130, 20)), ((90, 85), (50, 50)), ((60, 135), (90, 85))]
    for in_front in (junction_relations(contours), depth_relations(-truth), pairs):
        assert (depth_cut(graph, in_front).labels == truth.ravel()).mean() > 0.97


@pytest.mark.parametrize(("evidence", "n_layers"), [(0.9, 1), (1.1, 2)])
def test_a_small_layer_parts_once_its_relations_outweigh_its_links(evidence, n_layers):
    graph, in_front = linalg.block_diag(clique(40), clique(5)), np.zeros((45, 45))
    graph[0, 40] = graph[40, 0] = 1
    in_front[44, 1] = evidence
    assert_array_equal(depth_cut(graph, in_front).labels, np.repeat([0, n_layers - 1], [40, 5]))


def test_the_weakest_relation_of_a_cycle_yields():
    in_front = np.zeros((30, 30))
    in_front[10, 0], in_front[20, 11], in_front[1, 21] = 1, 1, 0.1
    labels = depth_cut(sparse.block_diag([clique(10)] * 3), in_front).labels
    assert_array_equal(labels, np.arange(30) // 10)


@pytest.mark.parametrize("count", [2, 5, 12])
def test_a_long_order_does_not_wrap(count):
    order = np.random.default_rng(0).permutation(count)
    pairs = [(6 * near, 6 * far + 1) for far, near in itertools.pairwise(order)]
    result = depth_cut(sparse.block_diag([clique(6)] * count), pairs)
    assert_array_equal(result.labels, np.argsort(order).repeat(6))
    assert (np.diff(result.phase[6 * order + 3]) > 0).all()
    assert (
        repr(pickle.loads(pickle.dumps(result))) == f"Layers({count} layers of {6 * count} nodes)"
    )


def test_pieces_without_a_relation_between_them_start_level():
    graph = sparse.block_diag([clique(4)] * 5 + [[[0]]])
    assert_array_equal(depth_cut(graph, [(0, 4), (12, 8)]).labels[::4], [1, 0, 0, 1, 0, 0])
    assert_array_equal(depth_cut(graph, []).labels, 0)
    assert_array_equal(depth_cut(np.zeros((3, 3)), [(0, 2), (1, 0)]).labels, [1, 2, 0])
    assert set(depth_cut(path(400), [(300, 100)], 7).labels) == set(range(7))


def test_slopes_and_unknown_depths_give_no_relation():
    depth = np.add.outer(np.arange(30.0), np.zeros(40))
    depth[5:8, 5:8] = np.nan
    assert depth_relations(depth).nnz == 0
    depth[10:20, 20:30] = -20
    near, far = depth_relations(1e-9 * depth).nonzero()
    assert len(near) == 40
    assert (depth.ravel()[near] == -20).all()
    assert (depth.ravel()[far] >= 0).all()


def test_lines_and_crossings_give_no_relation():
    contours = np.zeros((50, 50))
    assert junction_relations(contours).nnz == junction_relations(np.ones((3, 3))).nnz == 0
    contours[25] = contours[:, 25] = 1
    assert junction_relations(contours).nnz == junction_relations(contours, radius=10**9).nnz == 0


@pytest.mark.parametrize(
    ("in_front", "options", "words"),
    [
        (-np.eye(4, k=1), {}, r"in_front\[0, 1\] is -1"),
        ([(2, 2)], {}, "in front of itself"),
        ([(0, 9)], {}, "in_front names node 9"),
        (path(5), {}, "in_front has 5 nodes, but graph has 4"),
        ([(0, 1)], {"n_layers": 5}, "n_layers is 5"),
        ([(0, 1)], {"angle": 90}, "radians"),
    ],
)
def test_bad_input_is_named(in_front, options, words):
    with pytest.raises(ValueError, match=words):
        depth_cut(path(4), in_front, **options)
