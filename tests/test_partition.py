import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

import pyncut
from pyncut import normalized_cut, spectral_embedding

from helpers import assert_same_regions, clique, grid, ncut_of, path, photo, weighted_grid


def blobs(spread=1):
    rng = np.random.default_rng(0)
    points = spread * (np.repeat([[0, 0], [9, 0], [0, 9]], 100, axis=0) + rng.normal(size=(300, 2)))
    distances = cdist(points, points, "sqeuclidean")
    return np.exp(-distances / np.quantile(distances, 0.1))


def test_components_are_never_split():
    graph, paths = sparse.block_diag([path(40)] * 6), np.arange(240) // 40
    assert_same_regions(normalized_cut(graph, 6).labels, paths)
    two = normalized_cut(graph, 2)
    assert two.ncut == 0
    assert set(two.labels) == {0, 1}
    assert_array_equal(two.labels, two.labels[::40].repeat(40))


def test_a_node_without_links_is_a_class():
    result = normalized_cut(sparse.block_diag([clique(10), clique(10), [[0]]]), 3)
    assert list(np.bincount(result.labels)) == [10, 10, 1]
    assert result.ncut == 0
    assert np.isfinite(result.embedding.vectors).all()


@pytest.mark.parametrize("seed", range(4))
def test_noisy_halves_with_vanishing_links(seed):
    halves = np.repeat([[0, 1]], 24, axis=1).repeat(48, axis=0)
    image = halves + np.random.default_rng(seed).normal(0, 0.1, halves.shape)
    assert_same_regions(normalized_cut(weighted_grid(image, 100), 2).labels, halves.ravel())


@pytest.mark.parametrize(("spread", "scale"), [(1, 1), (3, 1), (100, 1), (1, 1e-30), (1, 1e30)])
def test_blobs_in_any_unit(spread, scale):
    assert_array_equal(normalized_cut(scale * blobs(spread), 3).labels, np.arange(300) // 100)


def test_the_count_is_read_from_the_eigenvalues():
    assert_array_equal(normalized_cut(blobs()).labels, np.arange(300) // 100)
    assert normalized_cut(sparse.block_diag([clique(8)] * 5)).labels.max() == 4


def test_more_components_than_are_surveyed_are_reported():
    with pytest.warns(UserWarning, match="separate components"):
        labels = normalized_cut(sparse.block_diag([clique(4)] * 40)).labels
    assert (labels.reshape(40, 4) == labels[::4, None]).all()


def test_tiny_graphs():
    assert list(normalized_cut([[0]], 1).labels) == list(normalized_cut([[0]]).labels) == [0]
    assert list(normalized_cut(path(3), 3).labels) == [0, 1, 2]
    assert normalized_cut(clique(9), 3).ncut == pytest.approx(2 * 9 / 8)
    with pytest.raises(ValueError, match="n_clusters is 4, but the graph has only 3 nodes"):
        normalized_cut(path(3), 4)


@pytest.mark.parametrize("rng", range(10))
def test_no_class_is_ever_empty(rng):
    assert set(normalized_cut(grid(12, 12), 60, rng=rng).labels) == set(range(60))


def test_ring_of_cliques():
    graph = sparse.block_diag([clique(5)] * 4).toarray()
    for i, j, weight in [(4, 5, 1), (14, 15, 1), (9, 10, 0.5), (19, 0, 0.5)]:
        graph[i, j] = graph[j, i] = weight
    assert normalized_cut(graph, 2).ncut == pytest.approx(2 / 43)


def with_wide_indices(graph):
    graph.indices, graph.indptr = graph.indices.astype(np.int64), graph.indptr.astype(np.int64)
    return graph


def with_duplicates_and_zeros(graph):
    rows = [np.r_[graph[[i]].indices[::-1], graph[[i]].indices, 71 - i] for i in range(72)]
    data = np.concatenate([np.r_[[0.5] * (len(row) - 1), 0] for row in rows])
    return sparse.csr_array((data, np.concatenate(rows), np.cumsum([0, *map(len, rows)])))


@pytest.mark.parametrize(
    "convert",
    [
        sparse.csr_array,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        sparse.lil_array,
        lambda graph: graph.toarray(),
        lambda graph: graph.toarray().astype(">f2"),
        lambda graph: graph.astype(np.float32),
        lambda graph: graph.astype(bool),
        with_wide_indices,
        with_duplicates_and_zeros,
    ],
)
def test_every_form_of_a_graph(convert):
    graph = convert(grid(6, 12))
    before = pickle.dumps(graph)
    result = normalized_cut(graph, 2)
    assert_array_equal(result.labels, np.arange(72) % 12 // 6)
    assert result.ncut == pytest.approx(2 / 21)
    assert pickle.dumps(graph) == before


@pytest.mark.parametrize("triangle", [sparse.triu, sparse.tril])
def test_one_triangle_is_refused_with_the_remedy(triangle):
    with pytest.raises(ValueError, match=r"symmetrize.*graph \+ graph.T"):
        normalized_cut(triangle(grid(6, 12)), 2)


def test_no_single_move_lowers_the_objective(simd):
    graph = weighted_grid(photo(40)[..., 0] / 255, 5)
    result = normalized_cut(graph, 4)
    assert result.ncut == pytest.approx(ncut_of(graph, result.labels))
    assert result.relaxed_ncut == result.embedding.values.sum() < result.ncut
    for node, neighbour in zip(*graph.nonzero(), strict=True):
        moved = result.labels.copy()
        moved[node] = moved[neighbour]
        assert ncut_of(graph, moved) >= result.ncut * (1 - 1e-8)


def test_an_embedding_serves_other_counts():
    graph = pyncut.intervening_contour_affinity(pyncut.detect_contours(photo(8), method="energy"))
    embedding = spectral_embedding(graph, 8)
    for count in (2, 5, 8):
        result = normalized_cut(graph, count, embedding=embedding)
        assert result.embedding is embedding
        assert set(result.labels) == set(range(count))
        assert result.ncut == pytest.approx(ncut_of(graph.tocsr(), result.labels))
    assert repr(pickle.loads(pickle.dumps(result))).startswith("Partition(8 classes of 4,096")
    assert result._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="has 8 vectors, but n_clusters is 9"):
        normalized_cut(graph, 9, embedding=embedding)
    with pytest.raises(ValueError, match="has 4096 nodes, but graph has 5"):
        normalized_cut(path(5), 2, embedding=embedding)
    with pytest.raises(ValueError, match="does not belong to this graph"):
        normalized_cut(grid(64, 64), 2, embedding=embedding)
    with pytest.raises(ValueError, match="does not belong to this graph"):
        normalized_cut(1e-12 * grid(64, 64), 2, embedding=embedding)
