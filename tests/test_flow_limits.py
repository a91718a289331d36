"""Cuts at the limits of their numbers, and on graphs that were put together by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from pyncut import GridGraph, grid_graph, min_cut, parametric_min_cut

inf = np.inf


@pytest.mark.parametrize(
    ("link", "source", "sink"),
    [
        (2**60, [2**60 + 1, 0], [0, inf]),  # Integers beside floats.
        (2.0**70, [2.0**70, 0], [-1.0, inf]),  # A difference that no double holds.
        (2.0**55, [2.0**55, 0], [-0.25, inf]),
    ],
)
def test_a_gain_is_not_rounded(link, source, sink):
    graph = grid_graph([link])
    assert min_cut(graph, source, sink).foreground.tolist() == [True, False]
    assert parametric_min_cut(graph, source, sink, lambdas=[0]).entry.tolist() == [0, inf]


def test_a_gain_past_the_largest_double_is_no_pin():
    cut = min_cut(grid_graph([inf]), [1e308, 0], [-1e308, inf])
    assert (cut.foreground.tolist(), cut.value) == ([False, False], 1e308)


def test_pins_hold_without_finite_links():
    none = np.zeros((2, 2), int)
    assert parametric_min_cut(none, 0, 0, lambdas=[2.0**200]).at(2.0**200).all()
    assert parametric_min_cut(none, [inf, 0], 0, slope=2**63 - 1).entry.tolist() == [-inf, 0]
    assert parametric_min_cut(none, 0, [0.1, 1e308]).entry.tolist() == [0.1, 1e308]
    cuts = parametric_min_cut(np.diag([inf] * 3, 1), 0, 0, slope=[0.6, 0.1, 0.4, 0.7])
    assert cuts.entry.tolist() == [0] * 4


@pytest.mark.parametrize("lambdas", [None, [1, 1e30]])
def test_pins_behind_infinite_links_leave_other_gains_alone(lambdas):
    graph = np.zeros((5, 5))
    graph[0, [1, 2, 4]] = inf  # Node 0 is held back by node 4.
    graph[3, 1] = 3e-20  # Node 1 follows node 3, and node 2 has a gain of its own.
    sink = [0.3, 1e-20, -1e-20, 0, inf]
    cuts = parametric_min_cut(graph, 0, sink, slope=[1, 0, 0, 1e-19, 0], lambdas=lambdas)
    assert cuts.at(1).tolist() == [False, True, True, True, False]


def test_a_faint_node_enters_with_the_neighbour_that_holds_it():
    big = 2**63 - 1
    graph = grid_graph([[big, big - 2]], [[0], [big - 2]])
    slope = [1, 0, 2**61 + 1, 2**60 + 1]
    cuts = parametric_min_cut(graph, 0, [big - 1, 0, big - 1, 0], slope=slope)
    assert_allclose(cuts.entry, 16 / 3)


def test_a_breakpoint_past_the_largest_double_leaves_the_others_alone():
    cuts = parametric_min_cut(grid_graph([1e-20]), 0, [1e300, 3e-10], slope=1e-10)
    assert_allclose(cuts.entry, [inf, 3])


def test_slopes_may_span_the_range_of_doubles():
    options = {"slope": [1e200, 1e-200], "lambdas": [0, 1e100]}
    cuts = parametric_min_cut(np.zeros((2, 2)), 0, 1e-101, **options)
    assert cuts.entry.tolist() == [1e100, 1e100]


def test_exact_breakpoints_are_rounded_once():
    sink, slope = np.random.default_rng(0).integers(1, 2**20, (2, 50_000))
    cuts = parametric_min_cut(grid_graph(np.zeros(49_999, int)), 0, sink, slope=slope)
    assert_array_equal(cuts.entry, sink / slope)


@pytest.mark.parametrize("shape", [(4, 5), (3, 2), (3, 1), (1, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.int32, ">f8"])
def test_a_stencil_made_by_hand_is_its_matrix(shape, dtype):
    rng = np.random.default_rng(1)
    offsets = np.array([(0, 1), (1, -1), (1, 0), (1, 1), (2, -3)])
    weights, matrix = np.zeros((*shape, len(offsets)), dtype), np.zeros(shape + shape)
    for *at, k in np.ndindex(weights.shape):
        if ((to := at + offsets[k]) >= 0).all() and (to < shape).all():
            weights[*at, k] = matrix[*at, *to] = matrix[*to, *at] = rng.integers(1, 4)
    graph = GridGraph(shape, offsets, np.asfortranarray(weights.reshape(-1, len(offsets))))
    matrix = matrix.reshape(graph.shape)
    assert_array_equal(graph.tocsr().toarray(), matrix)
    gains = rng.integers(-20, 20, len(matrix))
    assert_array_equal(*(parametric_min_cut(each, gains, 0).entry for each in (graph, matrix)))


@pytest.mark.parametrize(
    ("offsets", "weights", "message"),
    [
        ([[0, 1]], np.ones((6, 1)), r"0 where a link leaves the grid.*\[0, 1\]"),
        ([[1, -1]], np.eye(6, 1), r"0 where a link leaves the grid.*\[1, -1\]"),
        ([[0, -1]], np.zeros((6, 1)), r"lead forward.*\[0, -1\]"),
        ([[0, 1]], np.zeros((5, 1)), r"shape \(6, 1\), got \(5, 1\)"),
        ([[0, 1], [1, 0]], np.zeros((6, 1, 2)), r"shape \(6, 2\)"),
        ([[0, 0.5]], np.zeros((6, 1)), "offsets must be integers"),
    ],
)
def test_a_broken_stencil_is_named(offsets, weights, message):
    with pytest.raises(ValueError, match=message):
        min_cut(GridGraph((2, 3), np.array(offsets), weights), 1, 0)


@pytest.mark.parametrize(("row", "starts"), [(2**30, [0, 1, 1]), (-1, [0, 1, 1]), (0, [0, 99, 1])])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array, sparse.bsr_array])
def test_broken_indices_do_not_crash(form, row, starts):
    data = np.ones((1, 1, 1) if form is sparse.bsr_array else 1)
    with pytest.raises(ValueError, match="broken sparse indices"):
        min_cut(form((data, [row], starts), shape=(2, 2)), 1, 0)
