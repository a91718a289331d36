import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

import pyncut
from pyncut import grid_graph, min_cut, parametric_min_cut

inf = np.inf


def exact(values):
    return [v if np.isinf(v) else Fraction(v) for v in np.ravel(values).tolist()]


def all_costs(graph, source, sink):
    """Return the exact cost of every foreground, as a tuple of flags."""
    source, sink = exact(source), exact(sink)
    links = list(zip(*np.nonzero(graph), exact(graph[graph != 0]), strict=True))

    def cost(inside):
        terms = [b if flag else a for flag, a, b in zip(inside, source, sink, strict=True)]
        terms += [weight for i, j, weight in links if inside[i] and not inside[j]]
        return inf if inf in terms else sum(terms)

    return {flags: cost(flags) for flags in itertools.product([False, True], repeat=len(sink))}


def smallest_best(costs):
    return min(costs, key=lambda inside: (costs[inside], sum(inside)))


def with_gain(costs, slope, value):
    slope, value = exact(slope), Fraction(value)
    return {
        inside: cost + value * sum(s for s, flag in zip(slope, inside, strict=True) if not flag)
        for inside, cost in costs.items()
        if cost != inf
    }


EXACT = {
    "small": lambda rng, shape: rng.integers(0, 4, shape),
    "past doubles": lambda rng, shape: (
        rng.integers(0, 3, shape) * 2**61 + rng.integers(0, 3, shape)
    ),
    "quarters": lambda rng, shape: rng.integers(0, 9, shape).astype(np.float32) / 4,
    "infinite": lambda rng, shape: rng.choice([0, 1, 2, 3, 4, 5, inf], shape),
}
ROUNDED = {
    "tenths": lambda rng, shape: rng.integers(0, 30, shape) / 10,
    "12 orders": lambda rng, shape: 10 ** rng.uniform(-6, 6, shape),
    "200 orders": lambda rng, shape: 10 ** rng.uniform(-100, 100, shape),
    "huge": lambda rng, shape: rng.random(shape) * rng.choice([1e-3, 1, 1, 1e18, 1e300], shape),
    "tiny": lambda rng, shape: rng.random(shape) * 1e-300,
    "pinned": lambda rng, shape: rng.random(shape) * rng.choice([1, 1, 1, 1, 1, inf], shape),
}


def small_problems(draw, count, seed=0):
    """Yield what to pass as the graph, the terminals, and every foreground's cost."""
    rng = np.random.default_rng(seed)
    for trial in range(count):
        if trial % 3:
            n = rng.integers(1, 8)
            graph = dense = np.where(rng.random((n, n)) < 0.5, draw(rng, (n, n)), 0)
        else:
            graph = grid_graph(draw(rng, (1, 3)), draw(rng, (2, 2)))
            n, dense = 6, graph.tocsr().toarray()
        source, sink = np.where(rng.random((2, n)) < 0.7, draw(rng, (2, n)), 0)
        yield graph, source, sink, all_costs(dense, source, sink), rng


@pytest.mark.parametrize("kind", EXACT | ROUNDED)
def test_cut_is_the_brute_force_least(kind):
    for graph, source, sink, costs, _ in small_problems((EXACT | ROUNDED)[kind], 60):
        best = smallest_best(costs)
        if costs[best] == inf:
            with pytest.raises(ValueError, match="pins contradict"):
                min_cut(graph, source, sink)
            continue
        cut = min_cut(graph, source, sink)
        found = tuple(cut.foreground.tolist())
        if kind in EXACT:
            assert (found, cut.value) == (best, costs[best])
        else:
            assert cut.value == pytest.approx(float(costs[found]), rel=1e-15, abs=0)
            assert costs[found] <= costs[best] * Fraction(1 + 1e-13)


@pytest.mark.parametrize("kind", EXACT | ROUNDED)
@pytest.mark.parametrize("listed", [True, False])
def test_sweep_is_the_brute_force_least(kind, listed):
    draw = (EXACT | ROUNDED)[kind]
    for graph, source, sink, costs, rng in small_problems(draw, 21, seed=1):
        if min(costs.values()) == inf:
            with pytest.raises(ValueError, match="pins contradict"):
                parametric_min_cut(graph, source, sink, lambdas=[0] if listed else None)
            continue
        slope = rng.integers(0, 4, len(source)) if kind in EXACT else rng.random(len(source))
        slope *= rng.random(len(source)) < 0.8
        lambdas = draw(rng, 6) * rng.choice([-1, 1], 6)
        lambdas = np.append(lambdas[np.isfinite(lambdas)], 0).astype(float)
        cuts = parametric_min_cut(
            graph, source, sink, slope=slope, lambdas=lambdas if listed else None
        )
        if not listed:
            near = np.outer(cuts.breakpoints, [1 - 1e-9, 1 + 1e-9])
            lambdas = np.append(lambdas, near)
        for value in lambdas:
            shifted = with_gain(costs, slope, value)
            best, found = smallest_best(shifted), tuple(cuts.at(value).tolist())
            if kind in EXACT and (listed or kind != "past doubles"):
                assert found == best
            else:
                size = shifted[best] + 2 * abs(Fraction(value)) * sum(exact(slope))
                assert shifted[found] - shifted[best] <= size * Fraction(1e-12)


def test_slopes_of_many_magnitudes_keep_their_own_breakpoints():
    slope = np.array([1.1, 1e-20, 1e-25, 0.7])
    for sign in (1, -1):
        entry = sign * np.array([0.3, 7.1, 900.1, 0.3])
        cuts = parametric_min_cut(np.zeros((4, 4)), 0, entry * slope, slope=slope)
        assert_allclose(cuts.entry, entry, rtol=1e-12)


def scipy_cut(matrix, source, sink):
    """Return the smallest foreground and its cost, from SciPy's maximum flow."""
    n = len(source)
    least = np.minimum(source, sink)
    blocks = [[matrix, None, (sink - least)[:, None]], [(source - least)[None], [[0]], None]]
    full = sparse.block_array([*blocks, [None, None, [[0]]]], format="csr").astype(np.int32)
    result = csgraph.maximum_flow(full, n, n + 1)
    reached = csgraph.breadth_first_order((full - result.flow) > 0, n, return_predecessors=False)
    return np.isin(np.arange(n), reached), result.flow_value + least.sum()


def random_grid(rng, shape):
    return grid_graph(
        *(rng.integers(0, 20, shape - axis) for axis in np.eye(len(shape), dtype=int))
    )


def random_sparse(rng, n, reach):
    """Directed, with unsorted rows, duplicates, self-links and stored zeros."""
    heads = (np.arange(n).repeat(4) + rng.integers(-reach, reach + 1, 4 * n)).clip(0, n - 1)
    return sparse.csr_array((rng.integers(0, 20, 4 * n), heads, 4 * np.arange(n + 1)), (n, n))


def hubs(rng):
    tails = rng.integers(0, 9, 4000)
    links = sparse.coo_array(
        (rng.integers(0, 20, 4000), (tails, np.arange(4000) // 2)), (2000, 2000)
    )
    return (links + 2 * links.T).tocsr()


def wide_stencil(rng):
    graph = pyncut.intervening_contour_affinity(rng.random((30, 40)), radius=3, sigma=0.5)
    return pyncut.GridGraph(graph.grid_shape, graph.offsets, np.round(graph.weights * 8))


LARGE = {
    "image": lambda rng: random_grid(rng, (60, 50)),
    "image in bands": lambda rng: random_grid(rng, (700, 100)),
    "volume": lambda rng: random_grid(rng, (12, 15, 11)),
    "one row": lambda rng: random_grid(rng, (1, 900)),
    "wide stencil": wide_stencil,
    "hubs": hubs,
    "expander": lambda rng: random_sparse(rng, 3000, 3000),
    "sparse in bands": lambda rng: random_sparse(rng, 70_000, 9),
}


@pytest.mark.parametrize("kind", LARGE)
@pytest.mark.parametrize("unit", [1, np.pi])
def test_cut_agrees_with_scipy(kind, unit):
    rng = np.random.default_rng(2)
    graph = LARGE[kind](rng)
    source, sink = rng.integers(-5, 25, (2, graph.shape[0]))
    foreground, value = scipy_cut(graph.tocsr().copy(), source, sink)
    if isinstance(graph, pyncut.GridGraph):
        graph = pyncut.GridGraph(graph.grid_shape, graph.offsets, graph.weights * np.array(unit))
    else:
        graph = graph * unit
    cut, again = (min_cut(graph, source * unit, sink * unit, n_threads=n) for n in (1, 3))
    assert cut.value == again.value == pytest.approx(value * unit, rel=1e-13)
    assert_array_equal(cut.foreground, again.foreground)
    if unit == 1:
        assert_array_equal(cut.foreground, foreground)
        assert 0 < foreground.sum() < foreground.size


@pytest.mark.parametrize("kind", LARGE)
def test_each_level_of_a_sweep_is_the_single_cut(kind):
    rng = np.random.default_rng(3)
    graph = LARGE[kind](rng)
    n = graph.shape[0]
    source, sink = rng.integers(0, 30, (2, n))
    slope, lambdas = rng.integers(0, 3, n), [2, -7, 0, 0.5, 30, -1, 2]
    listed = parametric_min_cut(graph, source, sink, slope=slope, lambdas=lambdas, n_threads=3)
    every = parametric_min_cut(graph, source, sink, slope=slope, n_threads=3)
    before = np.zeros(n, bool)
    for value in sorted(lambdas):
        single = min_cut(graph, source + value * slope, sink).foreground
        assert_array_equal(listed.at(value), single)
        assert_array_equal(every.at(value), single)
        assert (single >= before).all()
        before = single


def test_click_against_the_frame_in_floats():
    rng = np.random.default_rng(4)
    graph = grid_graph(rng.random((299, 240)) ** 4, rng.random((300, 239)) ** 4)
    source, sink = np.zeros((300, 240)), np.pad(np.zeros((298, 238)), 1, constant_values=inf)
    source[100:104, 90:94] = inf
    lambdas = np.geomspace(1e-4, 0.1, 5)
    listed = parametric_min_cut(graph, source, sink, lambdas=lambdas)
    every, again = (parametric_min_cut(graph, source, sink, n_threads=n) for n in (1, 3))
    assert_array_equal(every.entry, again.entry)
    assert every.entry[101, 91] == -inf
    assert every.entry[0, 0] == listed.entry[0, 0] == inf
    assert_array_equal(listed.breakpoints, lambdas)
    for value in lambdas:
        single = min_cut(graph, source + value, sink).foreground
        assert_array_equal(listed.at(value), single)
        assert_array_equal(every.at(value), single)


def ends(n, first=inf):
    source = np.zeros(n, np.result_type(first))
    source[0] = first
    return source, source[::-1]


@pytest.mark.parametrize("capacity", [3e9, 2**32 + 5, 0.5, 2**60 + 1])
@pytest.mark.parametrize("as_grid", [True, False])
def test_chain_carries_its_capacity(capacity, as_grid):
    links = np.full(99_999, capacity)
    graph = grid_graph(links) if as_grid else sparse.diags_array(links, offsets=1, dtype=None)
    cut = min_cut(graph, *ends(100_000, 2 * capacity))
    assert cut.value == capacity
    assert type(cut.value) is type(capacity)
    assert cut.foreground.sum() == 1


@pytest.mark.parametrize("share", [0.9, 1.1])
@pytest.mark.parametrize("swapped", [False, True])
def test_one_node_collects_from_many_along_a_stiff_chain(share, swapped):
    scattered = (np.random.default_rng(6).random(100_000) < 0.05).astype(int)
    single = np.zeros_like(scattered)
    single[50_000] = share * scattered.sum()
    source, sink = (single, scattered) if swapped else (scattered, single)
    cut = min_cut(grid_graph(np.full(99_999, 10**7)), source, sink)
    assert cut.value == min(source.sum(), sink.sum())
    assert_array_equal(cut.foreground, source.sum() > sink.sum())


@pytest.mark.parametrize("seed", [1e18, 1e300, np.finfo(float).max, inf])
def test_huge_seeds_and_links_leave_small_links_alone(seed):
    graph = grid_graph([seed, 3e-9, 1.1e-9, 2e-9, seed])
    cut = min_cut(graph, *ends(6, seed))
    assert (cut.foreground.sum(), cut.value) == (3, 1.1e-9)
    cuts = parametric_min_cut(graph, *ends(6, seed))
    assert_allclose(cuts.entry[2:4], [-1.9e-9, 0.9e-9])


def test_breakpoints_of_a_chain():
    cuts = parametric_min_cut(grid_graph([1, 5, 2, 9, 8]), *ends(6), slope=[0, 1, 1, 1, 1, 0])
    assert cuts.entry.tolist() == [-inf, 0.5, 0.5, 3, 3, inf]
    assert cuts.breakpoints.tolist() == [0.5, 3]
    assert [cuts.at(value).sum() for value in (0, 0.5, 0.51, 3, 3.01)] == [1, 1, 3, 3, 5]
    listed = parametric_min_cut(grid_graph([1, 5, 2, 9, 8]), *ends(6), lambdas=[4, 0.5, 3, -1])
    assert listed.entry.tolist() == [-1, 3, 3, 4, 4, inf]
    with pytest.raises(ValueError, match=r"nearest is 3\.0"):
        listed.at(2.9)


def test_results_take_the_shape_of_the_arguments():
    graph = grid_graph(np.ones((2, 4)), np.ones((3, 3)))
    shaped = np.asfortranarray(np.arange(12).reshape(3, 4) - 6).astype(">i2")
    cut = min_cut(graph, shaped, 0)
    assert_array_equal(cut.foreground, min_cut(graph, shaped.ravel(), 0).foreground.reshape(3, 4))
    assert cut.foreground[2].all()
    assert min_cut(graph, 1, 0).foreground.shape == (12,)
    cuts = parametric_min_cut(graph, 0, 1, slope=np.ones((3, 4)))
    assert_array_equal(cuts.entry, np.ones((3, 4)))
    for result in (cut, cuts):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        assert result._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_sparse_form_is_read_and_left_unchanged(form):
    dense = np.diag([200, 100, 200], 1).astype(np.uint8)
    graph = sparse.coo_matrix(dense).asformat(form)
    assert min_cut(graph, *ends(4, 999)).value == 100
    assert min_cut(graph.T, *ends(4, 999)).value == 0
    assert_array_equal(graph.toarray(), dense)


def test_duplicates_add_without_wrapping():
    def twice(weight):
        return sparse.coo_array((np.array([weight] * 2), ([0, 0], [1, 1])), (2, 2))

    assert min_cut(twice(np.uint8(200)), *ends(2)).value == 400
    with pytest.raises(ValueError, match=r"below 2\*\*63"):
        min_cut(twice(3 * 2**61), *ends(2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"graph": [[0, -1], [0, 0]]}, r"graph\[0, 1\] is -1"),
        ({"graph": [[0, 1], [np.nan, 0]]}, r"graph\[1, 0\] is nan"),
        ({"graph": grid_graph([-2.5])}, r"graph\[0, 1\] is -2.5"),
        ({"graph": np.ones((2, 3))}, "square"),
        ({"graph": sparse.csr_array(([1], [7], [0, 1, 1]), (2, 2))}, "broken sparse indices"),
        ({"source": [0, np.nan]}, "source must not be NaN.*node 1"),
        ({"sink": [-inf, 0]}, "sink must not be NaN or -inf"),
        ({"source": [1, 2, 3]}, r"source must be one number or have shape \(2,\)"),
        ({"source": np.array([2**63, 0], np.uint64)}, r"below 2\*\*63"),
        ({"source": [0, inf], "sink": [0, inf]}, "both inf at node 1"),
        ({"graph": grid_graph([inf]), "source": [inf, 0], "sink": [0, inf]}, "pins contradict"),
    ],
)
@pytest.mark.parametrize("call", [min_cut, parametric_min_cut])
def test_bad_problems_are_named(call, change, message):
    with pytest.raises(ValueError, match=message):
        call(**{"graph": np.ones((2, 2)), "source": 1, "sink": 0} | change)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slope": [1, -1]}, "slope.*-1 at node 1"),
        ({"slope": inf}, "slope must be finite"),
        ({"slope": np.nan}, "slope must be finite"),
        ({"lambdas": [0, np.nan]}, "lambdas must be finite"),
        ({"lambdas": []}, "lambdas must not be empty"),
        ({"lambdas": [1e300], "slope": 1e300}, r"lambda \* slope must be finite"),
    ],
)
def test_bad_sweeps_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        parametric_min_cut(np.ones((2, 2)), 1, 0, **options)


@pytest.mark.parametrize("shape", [(5,), (3, 4), (1, 4), (4, 1), (1, 1), (2, 3, 4), (3, 1, 2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_grid_graph_links_nearest_neighbours(shape, dtype):
    rng = np.random.default_rng(5)
    axes = np.eye(len(shape), dtype=int)
    links = [rng.integers(1, 99, shape - axis).astype(dtype) for axis in axes]
    expected = np.zeros(shape + shape)
    for axis, weights in zip(axes, links, strict=True):
        for at in np.ndindex(weights.shape):
            expected[*at, *(at + axis)] = expected[*(at + axis), *at] = weights[at]
    graph = grid_graph(*links)
    expected = expected.reshape(graph.shape)
    assert_array_equal(graph.tocsr().toarray(), expected)
    x = rng.integers(0, 9, shape)
    assert_array_equal(graph @ x, (expected @ x.ravel()).reshape(shape))
    assert min_cut(graph, 2, 1).value == x.size


@pytest.mark.parametrize("unit", [1, np.float32(1), 1e-200])
def test_a_grid_graph_of_any_type_has_a_normalized_cut(unit):
    graph = grid_graph(np.full((5, 12), unit), np.full((6, 11), unit))
    assert pyncut.normalized_cut(graph, 2).ncut == pytest.approx(2 / 21)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([], "one array of links per axis"),
        ([np.ones((2, 3))], "one array of links per axis"),
        ([np.ones((3, 3)), np.ones((3, 3))], "one shorter than the grid"),
        ([[1, np.nan]], "NaN"),
    ],
)
def test_bad_grids_are_named(links, message):
    with pytest.raises(ValueError, match=message):
        grid_graph(*links)
