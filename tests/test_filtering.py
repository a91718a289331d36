"""The default solver on graphs of high dimension, where it does without coarse levels."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from pyncut import normalized_cut, spectral_embedding

from helpers import assert_same_regions, clique, dense_values, grid, masses, path


def communities(n, count, astray):
    """Node i is in community ``i % count``, and the share `astray` of its links go anywhere."""
    rng = np.random.default_rng(0)
    first = np.repeat(np.arange(n), 6)
    second = count * rng.integers(n // count, size=first.size) + first % count
    second = np.where(rng.random(first.size) < astray, rng.integers(n, size=first.size), second)
    graph = sparse.csr_array((rng.uniform(0.5, 1, first.size), (first, second)), shape=(n, n))
    return graph + graph.T


def joined(first, second, weight):
    graph = sparse.block_diag([first, second], format="lil")
    graph[0, -1] = graph[-1, 0] = weight
    return graph.tocsr()


GRAPHS = {
    "clear": lambda: communities(600, 6, 0.1),
    "no clusters": lambda: communities(600, 1, 0),
    "more clusters than vectors": lambda: communities(600, 20, 0.005),
    "a tail": lambda: joined(communities(500, 2, 0.1), path(100), 1),
    "a faint bridge": lambda: joined(communities(500, 2, 0.1), clique(20), 1e-8),
    "bipartite": lambda: sparse.kron(clique(2), communities(300, 3, 0.1), format="csr"),
    "few nodes per vector": lambda: grid(15, 20),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_agrees_with_a_dense_solve(simd, name):
    graph = GRAPHS[name]()
    truth = dense_values(graph)
    for count in (2, 6, 25):
        result = spectral_embedding(graph, count)
        assert_allclose(result.values, truth[:count], rtol=0.01, atol=1e-12)
        gram = result.vectors.T @ (masses(graph)[:, None] * result.vectors)
        assert_allclose(gram, np.eye(count), atol=1e-3)


def test_clear_communities_take_fewer_products_at_any_thread_count():
    graph = communities(6000, 6, 0.15)
    one, three = (normalized_cut(graph, 6, n_threads=count) for count in (1, 3))
    assert_array_equal(one.embedding.vectors, three.embedding.vectors)
    assert_same_regions(one.labels, np.arange(6000) % 6, share=0.99)
    assert one.embedding.n_products < spectral_embedding(graph, 6, solver="lanczos").n_products


def test_a_graph_too_large_for_the_cache(simd):
    labels = normalized_cut(communities(80_000, 40, 0.1), 40).labels
    assert_same_regions(labels, np.arange(80_000) % 40, share=0.99)


def test_vectors_that_are_not_finite_are_refused():
    graph = communities(600, 3, 0.1)
    embedding = spectral_embedding(graph, 3)
    spoiled = dataclasses.replace(embedding, vectors=embedding.vectors * [1, np.nan, 1])
    with pytest.raises(ValueError, match="finite"):
        normalized_cut(graph, 3, embedding=spoiled)


def test_asymmetries_that_cancel_are_found():
    graph = clique(3) + np.roll(np.eye(3), 1, axis=1)
    with pytest.raises(ValueError, match="symmetric"):
        spectral_embedding(graph, 2)
