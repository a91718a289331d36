import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from pyncut import _core, feature_affinity, normalized_cut

from helpers import assert_same_regions
from point_sets import blobs


def cut(features, count=3):
    return normalized_cut(feature_affinity(features), count).labels


@pytest.mark.parametrize(
    ("n", "dims", "count"), [(2, 1, 1), (17, 1, 16), (700, 2, 10), (513, 7, 40), (900, 70, 5)]
)
def test_the_search_is_exact(simd, n, dims, count):
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(n, dims)) + 1000 * rng.integers(3, size=(n, 1))).astype(np.float32)
    points[-1] = points[0]
    found, squares = _core.nearest_neighbours(points, count, _core.Context(2, None))
    truth = cdist(points, points, "sqeuclidean") + np.diag(np.full(n, np.inf))
    assert_allclose(squares, np.sort(truth)[:, :count], rtol=1e-5)
    assert_allclose(squares, np.take_along_axis(truth, found, axis=1), rtol=1e-5)
    assert (np.diff(np.sort(found)) > 0).all()


def test_the_weights_follow_their_definition():
    points = np.random.default_rng(0).normal(size=(80, 3))
    squares = cdist(points, points, "sqeuclidean") + np.diag(np.full(80, np.inf))
    ranked = np.sort(squares)
    chosen = np.exp(-squares / ranked[:, [3]]) * (squares <= ranked[:, [6]])
    graph = feature_affinity(points, n_neighbors=7)
    assert graph.dtype == np.float32
    assert graph.has_canonical_format
    assert_allclose(graph.toarray(), (chosen + chosen.T) / 2, atol=1e-5)


@pytest.mark.parametrize("dims", [2, 50])
@pytest.mark.parametrize("unit", [1, 3, 100, 1e-300, 1e300])
def test_blobs_in_any_unit(dims, unit):
    points, truth = blobs(dims)
    assert_same_regions(cut(points * unit), truth)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f4"),
        lambda x: (10 * x + 50).clip(0, 255).astype(np.uint8),
        lambda x: x + 1e10,
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_blobs_in_any_form(change):
    points, truth = blobs()
    features = change(points)
    assert_same_regions(cut(features), truth)
    assert_array_equal(features, change(blobs()[0]))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_tensors(dtype):
    torch = pytest.importorskip("torch")
    points, truth = blobs()
    tensor = torch.tensor(points, dtype=getattr(torch, dtype), requires_grad=True)
    assert_same_regions(cut(tensor), truth)


@pytest.mark.parametrize(("n_distinct", "n_copies"), [(300, 2), (300, 5), (60, 30), (3, 100)])
def test_copies_neither_split_clusters_nor_part(n_distinct, n_copies):
    points, truth = (np.repeat(each[:n_distinct], n_copies, axis=0) for each in blobs())
    assert_same_regions(cut(points), truth)


@pytest.mark.parametrize("far", [1e3, 1e30, 1e308])
def test_an_outlier_takes_no_cluster(far):
    points, truth = blobs()
    assert_same_regions(cut(np.vstack([points, [far, -far]]))[:-1], truth)


@pytest.mark.parametrize("features", [[[1.0]], [[1], [2]], np.zeros((30, 4))])
def test_degenerate_features_give_a_graph(features):
    assert_array_equal(cut(features, 1), np.zeros(len(features)))


def test_threads_change_nothing_and_progress_cancels():
    points = np.random.default_rng(0).integers(40, size=(3000, 3))
    one, three = (feature_affinity(points, n_threads=count) for count in (1, 3))
    assert (one != three).nnz == 0
    with pytest.raises(ZeroDivisionError):
        feature_affinity(points, progress=lambda done: 1 / 0)


@pytest.mark.parametrize(
    ("features", "options", "error", "message"),
    [
        (np.ones(5), {}, ValueError, r"shape \(n, dims\), got \(5,\)"),
        ([[0, 1], [np.nan, 2]], {}, ValueError, r"\[1, 0\] is nan"),
        (np.ones((0, 2)), {}, ValueError, "empty"),
        (sparse.eye_array(4), {}, TypeError, "sparse"),
        (np.eye(3), {"n_neighbors": 0}, ValueError, "n_neighbors"),
        (np.broadcast_to(0, (10**9, 10**3)), {}, MemoryError, "GB"),
    ],
)
def test_bad_input(features, options, error, message):
    with pytest.raises(error, match=message):
        feature_affinity(features, **options)
