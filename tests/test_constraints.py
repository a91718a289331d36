import itertools
import pickle

import numpy as np
import pytest
from guided_reference import (
    SOLVES,
    assert_values,
    constrained_values,
    example,
    labellings,
    objective,
    pencil,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import pyncut
from pyncut import normalized_cut, spectral_embedding

from helpers import QUADRANTS, assert_same_regions, clique, grid, ncut_of, path, photo, quad


def graph_of(image, radius=3):
    contours = pyncut.detect_contours(image, method="energy")
    return pyncut.intervening_contour_affinity(contours, radius=radius)


def assert_obeys(labels, must_link=(), cannot_link=()):
    assert all(labels[a] == labels[b] for a, b in must_link)
    assert all(labels[a] != labels[b] for a, b in cannot_link)


GRAPHS = {
    "pixels": lambda: graph_of(photo(20)),
    "pieces": lambda: sparse.block_diag([grid(15, 20), grid(10, 20), clique(30), path(146)]),
    "signed": lambda: (
        grid(26, 26) - 0.02 * sparse.diags_array([np.ones(576)] * 2, offsets=[100, -100])
    ),
}


@pytest.mark.parametrize(("smooth", "n_links"), [(True, 3), (True, 40), (False, 3), (False, 400)])
@pytest.mark.parametrize("name", GRAPHS)
def test_agrees_with_a_dense_solve(name, smooth, n_links):
    graph, links = GRAPHS[name](), np.random.default_rng(0).integers(676, size=(n_links, 2))
    stiffness, degrees = pencil(graph)
    attraction = (np.diag(stiffness.diagonal()) - stiffness).clip(0)
    transitions = (
        np.eye(676) + smooth * (attraction - np.diag(attraction.sum(axis=1))) / degrees[:, None]
    )
    rows = transitions[links[:, 0]] - transitions[links[:, 1]]

    truth = constrained_values(stiffness, degrees, rows)
    for solver, tol in SOLVES:
        result = normalized_cut(graph, 5, must_link=links, smooth=smooth, solver=solver, tol=tol)
        assert_values(result.embedding.values, truth, tol)
        vectors = result.embedding.vectors
        assert_allclose(vectors.T @ (degrees[:, None] * vectors), np.eye(5), atol=1e-5)
        assert np.abs(rows @ vectors).max() < 1e-5 * np.abs(vectors).max()
        assert_obeys(result.labels, links)
        assert result.ncut == pytest.approx(objective(stiffness, degrees, result.labels))


def test_seeds_overrule_the_cheapest_cut():
    graph = sparse.block_diag([clique(5)] * 4).toarray()
    for i, j, weight in [(4, 5, 1), (14, 15, 1), (9, 10, 0.5), (19, 0, 0.5)]:
        graph[i, j] = graph[j, i] = weight
    seeds = np.full(20, -1)
    seeds[[2, 17]], seeds[[7, 12]] = 1, 2
    result = normalized_cut(graph, seeds=seeds)
    assert_array_equal(result.labels, np.repeat([1, 2, 2, 1], 5))
    assert result.ncut == pytest.approx(4 / 43)
    linked = normalized_cut(graph, 2, must_link=[(2, 17), (7, 12)], cannot_link=[(2, 7)])
    assert_array_equal(linked.labels + 1, result.labels)


@pytest.mark.parametrize("count", [2, 3])
def test_tiny_graphs_against_brute_force(count):
    every, ratios = labellings(7, count), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        half = np.triu(rng.random((7, 7)) ** 4, 1)
        graph, pairs = half + half.T, rng.permutation(np.argwhere(half))
        must, cannot = pairs[: seed % 3], pairs[3 : 3 + seed % 10]
        allowed = every[
            (every[:, must[:, 0]] == every[:, must[:, 1]]).all(axis=1)
            & (every[:, cannot[:, 0]] != every[:, cannot[:, 1]]).all(axis=1)
        ]
        options = {"must_link": must, "cannot_link": cannot, "smooth": False}
        if not len(allowed):
            with pytest.raises(ValueError, match="the constraints conflict"):
                normalized_cut(graph, count, **options)
            continue
        result = normalized_cut(graph, count, **options)
        assert (allowed == result.labels).all(axis=1).any()
        least = min(ncut_of(graph, labels) for labels in allowed)
        assert result.relaxed_ncut <= least + 1e-9
        ratios.append(result.ncut / least)
    assert 20 < len(ratios) < 60
    assert np.mean(np.array(ratios) < 1 + 1e-9) >= 0.85


def test_sparse_cues_fail_bare_and_work_smoothed():
    cues = example("sparse_cues")
    free, bare, smoothed = cues.cuts()
    rows, cols = np.indices(free.shape) >= cues.SIDE // 2
    assert_same_regions(free, rows, 0.98)
    assert_same_regions(bare, rows, 0.98)
    assert_same_regions(smoothed, cols, 0.98)
    assert_obeys(bare, cues.LINKS)


@pytest.mark.parametrize("step", [32, 3, 1])
def test_seeds_from_one_pixel_a_class_to_all(simd, step):
    truth, marked = np.array([5, 0, 0, 9])[QUADRANTS], np.zeros((64, 64), bool)
    marked[step // 2 :: step, step // 2 :: step] = True
    result = normalized_cut(graph_of(quad()), seeds=np.where(marked, truth, -1))
    assert_array_equal(result.labels[marked], truth[marked])
    assert (result.labels == truth).mean() > 0.97
    assert repr(pickle.loads(pickle.dumps(result))).startswith("Partition(3 classes")


def test_classes_without_seeds_get_the_next_values():
    seeds = np.full(4096, -1)
    seeds[[10 * 64 + 10, 50 * 64 + 50]] = 3, 1
    labels = normalized_cut(graph_of(quad()), 4, seeds=seeds).labels
    assert set(labels) == {1, 3, 4, 5}
    assert_same_regions(labels, QUADRANTS.ravel(), 0.95)


def test_thousands_of_marks_need_few_products_and_any_threads_agree():
    graph = graph_of(photo(3), 5)
    seeds = np.full(graph.grid_shape, -1)
    seeds[:20], seeds[80:100, 30:90] = 0, 1
    one, three = (normalized_cut(graph, seeds=seeds, n_threads=count) for count in (1, 3))
    assert one.embedding.n_products <= 12
    assert_array_equal(one.labels, three.labels)
    assert_array_equal(one.embedding.vectors, three.embedding.vectors)


def test_attention_parts_a_point_from_the_frame():
    image = np.zeros((60, 90))
    image[:, 45:], image[20:35, 15:30] = 1, 0.5
    contours = np.hypot(np.diff(image, axis=0, append=image[-1:]), np.diff(image, append=1))
    graph = pyncut.intervening_contour_affinity(contours, radius=3)
    assert_same_regions(normalized_cut(graph, 2).labels, (image == 1).ravel(), 0.95)
    for attention in ((27, 22), "frame"):
        labels = normalized_cut(graph, attention=attention).labels.reshape(image.shape)
        assert (labels != (image == 0.5)).sum() < 70


def test_many_cannot_links_are_obeyed_and_set_the_count():
    graph, truth = graph_of(quad()), QUADRANTS.ravel()
    pairs = np.random.default_rng(0).integers(4096, size=(3000, 2))
    pairs = pairs[truth[pairs[:, 0]] != truth[pairs[:, 1]]]
    labels = normalized_cut(graph, 4, cannot_link=pairs).labels
    assert_obeys(labels, cannot_link=pairs)
    assert_same_regions(labels, truth, 0.95)
    two_cliques = sparse.block_diag([clique(8)] * 2)
    assert (
        normalized_cut(two_cliques, cannot_link=itertools.combinations(range(4), 2)).labels.max()
        == 3
    )


def test_an_embedding_serves_with_the_same_constraints_or_none():
    graph, links = graph_of(quad()), [(650, 3250)]
    linked = normalized_cut(graph, 3, must_link=links)
    for embedding in (linked.embedding, spectral_embedding(graph, 4)):
        assert_obeys(normalized_cut(graph, 3, must_link=links, embedding=embedding).labels, links)
    with pytest.raises(ValueError, match="does not belong"):
        normalized_cut(grid(64, 64), 3, must_link=links, embedding=linked.embedding)


def test_a_search_that_gives_up_says_so():
    half = np.triu(np.random.default_rng(0).random((150, 150)) < 0.5, 1)
    with pytest.raises(ValueError, match=r"found no labelling with 16 classes.*150 in all"):
        normalized_cut(path(150), 16, cannot_link=np.argwhere(half))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        (
            {"must_link": [(0, 1), (1, 2)], "cannot_link": [(0, 2)]},
            ValueError,
            "parts nodes 0 and 2, but by must_link, nodes 0, 1, 2",
        ),
        ({"seeds": [0, -1, 4, -1], "must_link": [(0, 2)]}, ValueError, "node 2 the value 4"),
        ({"seeds": [0, -1, 0, -1], "cannot_link": [(0, 2)]}, ValueError, "by seeds, nodes 0, 2"),
        ({"cannot_link": [(1, 1)]}, ValueError, "node 1 from itself"),
        ({"cannot_link": [(0, 1), (1, 3), (3, 0)]}, ValueError, "2 classes parts nodes 0, 1, 3"),
        ({"must_link": [(0, 1), (1, 2), (2, 3)]}, ValueError, "leave only 1"),
        ({"seeds": [0, 1, 2, -1]}, ValueError, "n_clusters is 2, but seeds has 3"),
        ({"seeds": [0, 1, -2, -1]}, ValueError, "got -2"),
        ({"seeds": [0, 1.5, 0, 0]}, TypeError, "seeds must be integers"),
        ({"seeds": [0, 1]}, ValueError, "one value per node"),
        ({"must_link": [(0, 4)]}, ValueError, "names node 4, but the graph's nodes are 0 to 3"),
        ({"must_link": [0, 1, 2]}, ValueError, "must be pairs"),
        ({"attention": "frame"}, ValueError, "needs a GridGraph"),
    ],
)
def test_conflicts_and_bad_input_are_named(options, error, words):
    with pytest.raises(error, match=words):
        normalized_cut(path(4), 2, **options)
