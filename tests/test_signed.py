import functools

import numpy as np
import pytest
from guided_reference import (
    assert_values,
    constrained_values,
    dense,
    example,
    labellings,
    objective,
    pencil,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import pyncut
from pyncut import GridGraph, contrast_affinity, normalized_cut, spectral_embedding

from helpers import assert_same_regions, clique, grid, path, photo


def pixels(radius=3):
    contours = pyncut.detect_contours(photo(18), method="energy")
    return pyncut.intervening_contour_affinity(contours, radius=radius)


def scattered(n, count, weight, seed=0):
    ends = np.random.default_rng(seed).integers(n, size=(2, count))
    links = sparse.coo_array((np.full(count, float(weight)), tuple(ends)), (n, n)).tocsr()
    return links + links.T


def shifted(graph, amount):
    return GridGraph(
        graph.grid_shape, graph.offsets, graph.weights - np.float32(amount) * (graph.weights > 0)
    )


def factions(sizes):
    side = np.repeat(np.arange(len(sizes)), sizes)
    return np.where(side[:, None] == side, 1, -1) - np.eye(len(side)), side


PROBLEMS = {
    "two stencils": lambda: (pixels(), contrast_affinity(photo(18), radius=3)[1], 0),
    "unlike stencils": lambda: (pixels(2), contrast_affinity(photo(18), radius=4)[1], 0.1),
    "contrast": lambda: (*contrast_affinity(photo(18), radius=3), 1),
    "signed stencil": lambda: (shifted(pixels(), 0.01), None, 0),
    "few strong rivals": lambda: (pixels(), scattered(841, 3, 40), 0),
    "many weak rivals": lambda: (grid(25, 30), scattered(750, 900, 0.01), 0),
    "signed matrix": lambda: (grid(25, 30) - scattered(750, 60, 0.5), None, 0),
    "only repulsion": lambda: (-grid(20, 25), None, 0),
    "regularized": lambda: (pixels(), None, 0.5),
    "regularized regular": lambda: (clique(200), None, 3),
    "regularized by node": lambda: (grid(25, 30), None, 0.3 * (np.arange(750) % 47 == 0)),
    "pieces": lambda: (
        sparse.block_diag([grid(15, 20), factions([9, 9])[0], [[0]], [[-2]], path(80)]),
        None,
        0,
    ),
    "factions": lambda: (factions([60, 70, 80])[0], None, 0),
}


@functools.cache
def solved(name):
    problem = PROBLEMS[name]()
    return problem, pencil(*problem), constrained_values(*pencil(*problem))


@pytest.mark.parametrize("tol", [0.01, 1e-7])
@pytest.mark.parametrize("solver", ["lanczos", "multilevel"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_agrees_with_a_dense_solve(name, solver, tol):
    (graph, repulsion, delta), (stiffness, degrees), truth = solved(name)
    result = spectral_embedding(
        graph, 6, repulsion=repulsion, regularization=delta, solver=solver, tol=tol
    )
    assert result.converged
    assert_values(result.values, truth, max(tol, 1e-6))  # Two stencils are subtracted in float.
    x, mass = result.vectors, np.where(degrees > 0, degrees, 1)[:, None]
    assert_allclose(x.T @ (mass * x), np.eye(6), atol=1e-5)
    residuals = (stiffness @ x - result.values * mass * x) / np.sqrt(mass)
    assert_allclose(np.linalg.norm(residuals, axis=0), result.residuals, atol=1e-5)


@pytest.mark.parametrize("name", PROBLEMS)
def test_ncut_is_the_signed_objective_and_above_its_bound(simd, name):
    (graph, repulsion, delta), equations, _ = solved(name)
    result = normalized_cut(graph, 3, repulsion=repulsion, regularization=delta)
    assert set(result.labels) == {0, 1, 2}
    assert result.ncut == pytest.approx(objective(*equations, result.labels), rel=1e-5, abs=1e-12)
    assert result.relaxed_ncut <= result.ncut + 1e-12


@pytest.mark.parametrize("sizes", [(5, 5), (3, 30), (6, 7, 8), (50, 20, 70, 40)])
def test_negative_weights_repel(sizes):
    graph, side = factions(sizes)
    for result in (
        normalized_cut(graph, len(sizes)),
        normalized_cut(graph),
        normalized_cut(graph.clip(0), len(sizes), repulsion=-graph.clip(None, 0)),
    ):
        assert_array_equal(result.labels, side)
        assert result.ncut == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("count", [2, 3])
def test_tiny_graphs_against_brute_force(count):
    n_best, every = 0, labellings(7, count)
    for seed in range(20):
        half = np.triu(np.random.default_rng(seed).normal(0.3, 1, (7, 7)), 1)
        equations = pencil(half + half.T, None, 0.1)
        least = min(objective(*equations, labels) for labels in every)
        result = normalized_cut(half + half.T, count, regularization=0.1)
        assert result.relaxed_ncut <= least <= result.ncut + 1e-12 <= 1.2 * least
        n_best += result.ncut <= least + 1e-12
    assert n_best >= 18


def odd_items(seed, side):
    """A noisy texture of square items, of which a few scattered ones differ."""
    rng = np.random.default_rng(seed)
    odd = np.zeros((96 // side,) * 2, bool)
    odd.ravel()[rng.choice(odd.size, 9, replace=False)] = True
    block = np.ones((side, side), bool)
    return np.kron(odd + rng.normal(0, 0.03, odd.shape), block), np.kron(odd, block)


@pytest.mark.parametrize("side", [1, 3, 6])
@pytest.mark.parametrize("seed", range(2))
def test_odd_items_pop_out_as_one_group(seed, side):
    features, odd = odd_items(seed, side)
    attraction, repulsion = contrast_affinity(features)
    assert_same_regions(normalized_cut(attraction, 2, repulsion=repulsion).labels, odd.ravel())


@pytest.mark.parametrize("seed", range(2))
def test_attraction_alone_misses_the_tilted_bars(seed):
    pop_out = example("pop_out")
    image, odd = pop_out.texture(seed)
    middles = np.s_[pop_out.CELL // 2 :: pop_out.CELL, pop_out.CELL // 2 :: pop_out.CELL]
    alone, both = (labels[middles] != labels[0, 0] for labels in pop_out.cuts(image))
    assert_array_equal(both, odd)
    assert (alone & odd).sum() < 0.5 * (alone | odd).sum()


def test_regularization_keeps_a_weak_pair_from_being_a_class():
    graph = sparse.block_diag([clique(10), clique(10), 1e-3 * clique(2)]).toarray()
    graph[0, 10] = graph[10, 0] = 1
    graph[5, 20] = graph[20, 5] = 1e-7
    assert sorted(np.bincount(normalized_cut(graph, 2).labels)) == [2, 20]
    assert_array_equal(
        normalized_cut(graph, 2, regularization=0.4).labels[:20], np.arange(20) // 10
    )


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_values_do_not_depend_on_the_unit(scale):
    (graph, _, _), _, truth = solved("signed matrix")
    assert_values(spectral_embedding(scale * graph, 4).values, truth, 0.01)


def test_an_embedding_serves_only_its_own_problem():
    (graph, repulsion, _), _, _ = solved("two stencils")
    embedding = spectral_embedding(graph, 5, repulsion=repulsion)
    assert normalized_cut(graph, 3, repulsion=repulsion, embedding=embedding).embedding is embedding
    for options in ({}, {"regularization": 1}):
        with pytest.raises(ValueError, match="does not belong"):
            normalized_cut(graph, 3, embedding=embedding, **options)


def test_a_signed_stencil_compresses_with_its_signs():
    graph = shifted(pixels(), 0.01)
    x = np.random.default_rng(0).normal(size=841)
    assert graph.tocsr().min() < 0
    assert_allclose(graph.tocsr() @ x, graph @ x, atol=1e-9)


@pytest.mark.parametrize(("shape", "axis"), [((7, 9, 3), -1), ((4, 5, 6), None)])
def test_contrast_is_a_difference_of_gaussians(shape, axis):
    features = np.random.default_rng(0).integers(0, 11, shape) / 10
    attraction, repulsion = contrast_affinity(features, radius=2, sigma=0.2, channel_axis=axis)
    places = np.argwhere(np.ones(attraction.grid_shape))
    rows = features.reshape(len(places), -1)
    near = np.linalg.norm(places - places[:, None], axis=2)
    apart = np.linalg.norm(rows - rows[:, None], axis=2).clip(0, 0.2 * np.sqrt(18 * np.log(27) / 8))
    weights = (
        (3 * np.exp(-(apart**2) / 0.08) - np.exp(-(apart**2) / 0.72))
        / 2
        * ((near > 0) & (near <= 2))
    )
    assert_allclose(dense(attraction), weights.clip(0), atol=1e-3)
    assert_allclose(dense(repulsion), -weights.clip(None, 0), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"repulsion": -path(4)}, r"repulsion must not have negative.*repulsion\[0, 1\] is -1"),
        ({"repulsion": sparse.triu(path(4))}, "repulsion must be symmetric"),
        ({"repulsion": path(5)}, "repulsion has 5 nodes, but graph has 4"),
        ({"repulsion": shifted(pixels(), 0.5)}, "repulsion must not have negative"),
        ({"regularization": -1}, "regularization must be finite and not negative, got -1"),
        ({"regularization": np.nan}, "regularization must be finite"),
        ({"regularization": [1, 2]}, r"one value per node, shape \(4,\)"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        normalized_cut(path(4), 2, **options)
