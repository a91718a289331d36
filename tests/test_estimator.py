import doctest
import inspect
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyncut import SpectralClustering, spectral_embedding
from pyncut.graphs import kernels

from helpers import assert_same_regions, clique
from point_sets import blobs

METHODS = ["kmeans", "discretize", "cluster_qr"]


def model(count=3, **options):
    return SpectralClustering(count, random_state=0, **options)


@pytest.mark.filterwarnings("ignore:X is square")
@parametrize_with_checks(
    [
        SpectralClustering(n_init=2),
        SpectralClustering(affinity="self_tuning", assign_labels="discretize"),
    ]
)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


def test_only_the_default_of_gamma_differs():
    ours, theirs = SpectralClustering(), cluster.SpectralClustering()
    assert ours.get_params() == theirs.get_params() | {"gamma": None}
    assert [*inspect.signature(type(ours)).parameters] == [
        *inspect.signature(type(theirs)).parameters
    ]


def test_importing_pyncut_does_not_import_scikit_learn():
    code = "import sys, pyncut; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_example_in_the_docstring_runs():
    failed, attempted = doctest.testmod(inspect.getmodule(SpectralClustering))
    assert (failed, attempted) == (0, 3)


@pytest.mark.parametrize("method", ["kmeans", "cluster_qr"])
@pytest.mark.parametrize(
    "options",
    [
        {"gamma": 0.5},
        {"affinity": "laplacian", "gamma": 1},
        {"affinity": "poly", "gamma": 0.1, "degree": 2},
        {"affinity": "nearest_neighbors"},
    ],
)
def test_it_agrees_with_scikit_learn(options, method):
    points, _ = datasets.make_blobs(200, centers=[[0, 0], [4, 0], [2, 4]], random_state=0)
    options = options | {"assign_labels": method}
    ours = model(**options).fit(points)
    theirs = cluster.SpectralClustering(3, random_state=0, **options).fit(points)
    assert type(ours.affinity_matrix_) is type(theirs.affinity_matrix_)
    assert abs(ours.affinity_matrix_ - theirs.affinity_matrix_).max() < 1e-12
    assert adjusted_rand_score(ours.labels_, theirs.labels_) > 0.98


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("affinity", ["rbf", "laplacian", "self_tuning", "nearest_neighbors"])
def test_blobs_in_any_unit(affinity, method):
    points, truth = blobs()
    for features in (points, 3 * points, 100 * points, 1e-6 * points + 1e3):
        labels = model(affinity=affinity, assign_labels=method).fit_predict(features)
        assert_same_regions(labels, truth)


@pytest.mark.parametrize("affinity", ["rbf", "self_tuning"])
def test_shapes_that_are_not_convex(affinity):
    for points, truth in [
        datasets.make_moons(500, noise=0.05, random_state=0),
        datasets.make_circles(500, noise=0.05, factor=0.5, random_state=0),
    ]:
        pipeline = make_pipeline(StandardScaler(), model(2, affinity=affinity))
        assert_same_regions(pipeline.fit_predict(points), truth)


@pytest.mark.parametrize("spread", [30, 1e4])
def test_outliers_take_no_cluster_and_do_not_widen_the_kernel(spread):
    points, truth = datasets.make_circles(500, noise=0.04, factor=0.4, random_state=0)
    outliers = np.random.default_rng(0).normal(0, spread, (10, 2))
    fitted = model(2).fit(np.vstack([points, outliers]))
    assert_same_regions(fitted.labels_[:500], truth)
    assert fitted.gamma_ == pytest.approx(model(2).fit(points).gamma_, rel=0.05)


def test_a_given_gamma_leaves_an_outlier_alone():
    points = np.vstack([blobs()[0], [[1e3, 1e3]]])
    fitted = model(4, gamma=1).fit(points)
    assert_allclose(fitted.affinity_matrix_, rbf_kernel(points, gamma=1), atol=1e-10)
    assert (fitted.labels_ == fitted.labels_[-1]).sum() == 1


def test_the_default_seed_is_fixed():
    points = np.random.default_rng(0).random((200, 2))
    before = np.random.get_state()  # noqa: NPY002
    assert_array_equal(SpectralClustering().fit_predict(points), model(8).fit_predict(points))
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def test_a_forked_child_fits_and_predicts():
    script = """if True:
        import os, signal
        import numpy as np
        from sklearn.cluster import k_means
        from pyncut import SpectralClustering

        def labels():
            return SpectralClustering(3).fit(points).predict(points + 0.01).tolist()

        points = np.random.default_rng(0).random((600, 20))
        k_means(points, 3)  # Starts the threads that the child will lack.
        expected = labels()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(labels() != expected)
        raise SystemExit(os.wait()[1] != 0)
    """
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


@pytest.mark.parametrize(
    ("name", "solver"), [("amg", "auto"), ("multilevel", "multilevel"), ("lanczos", "lanczos")]
)
def test_the_named_solver_is_used(name, solver, monkeypatch):
    used = []

    def spy(*arguments, **options):
        used.append(options["solver"])
        return spectral_embedding(*arguments, **options)

    monkeypatch.setattr("pyncut.spectral.estimator.spectral_embedding", spy)
    model(eigen_solver=name).fit(blobs()[0])
    assert used == [solver]


def test_the_estimate_of_memory_covers_a_full_kernel(monkeypatch):
    estimates = []
    monkeypatch.setattr(kernels, "require_memory", lambda n_bytes, *_: estimates.append(n_bytes))
    points = np.random.default_rng(0).normal(size=(1000, 30))
    tracemalloc.start()
    kernels.links_of(kernels.kernel_matrix(points, "rbf", None, {})[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.8 * estimates[0] < peak <= estimates[0]


@pytest.mark.parametrize("affinity", ["rbf", "self_tuning"])
def test_predict_ignores_a_large_constant_column(affinity):
    points, truth = blobs(30)
    points[:, -1] = 1.7e12
    fitted = model(affinity=affinity).fit(points[:200])
    assert_same_regions(np.append(fitted.labels_, fitted.predict(points[200:])), truth)


def test_predict_takes_sparse_samples_after_dense_ones():
    points, _ = blobs()
    fitted = model().fit(points)
    assert_array_equal(fitted.predict(sparse.csr_array(points)), fitted.labels_)


def test_gamma_is_the_one_used_and_ignores_copies():
    points, truth = (np.repeat(each[:30], 20, axis=0) for each in blobs())
    fitted = model().fit(points)
    assert_allclose(fitted.affinity_matrix_, rbf_kernel(points, gamma=fitted.gamma_), atol=1e-10)
    assert_same_regions(fitted.labels_, truth)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("affinity", ["rbf", "self_tuning"])
def test_it_finds_the_number_of_clusters(affinity, method):
    points, truth = blobs()
    fitted = model("auto", affinity=affinity, assign_labels=method).fit(points)
    assert fitted.n_clusters_ == 3
    assert_same_regions(fitted.labels_, truth)


@pytest.mark.parametrize(
    ("affinity", "prepare"),
    [
        ("rbf", lambda rows, _: rows),
        ("rbf", lambda rows, _: sparse.csr_array(rows)),
        ("self_tuning", lambda rows, _: rows),
        ("chi2", lambda rows, _: rows + 3),
        (lambda a, b: np.exp(-np.abs(a - b).sum()), lambda rows, _: rows),
        ("precomputed", rbf_kernel),
        ("precomputed_nearest_neighbors", euclidean_distances),
    ],
)
def test_predict_labels_old_and_new_samples(affinity, prepare):
    points, truth = blobs()
    old, new = points[:60], points[60:150]
    fitted = model(affinity=affinity).fit(prepare(old, old))
    assert_array_equal(fitted.predict(prepare(old, old)), fitted.labels_)
    assert_same_regions(np.append(fitted.labels_, fitted.predict(prepare(new, old))), truth[:150])


@pytest.mark.parametrize("affinity", ["rbf", "self_tuning"])
def test_constraints_choose_which_blobs_go_together(affinity):
    points, truth = blobs()
    for other, alone in [(1, 2), (2, 1)]:
        labels = model(2, affinity=affinity).fit_predict(
            points, must_link=[(0, other)], cannot_link=[(0, alone)]
        )
        assert_same_regions(labels, truth == alone)


def test_seeds_name_the_clusters_of_old_and_new_samples():
    points, truth = blobs()
    names, seeds = np.array([7, 2, 40]), np.full(200, -1)
    seeds[:3] = names
    fitted = model("auto").fit(points[:200], seeds=seeds)
    assert_array_equal(np.append(fitted.labels_, fitted.predict(points[200:])), names[truth])
    with pytest.raises(ValueError, match=r"0.* 2"):
        model().fit(points, must_link=[(0, 1), (1, 2)], cannot_link=[(0, 2)])


@pytest.mark.parametrize("method", METHODS)
def test_negative_affinities_repel(method):
    signs = np.where(np.arange(20) % 3, 1.0, -1.0)
    fitted = model(2, affinity="precomputed", assign_labels=method).fit(np.outer(signs, signs))
    assert_same_regions(fitted.labels_, signs > 0)


def test_warnings_name_their_cause():
    graph = sparse.block_diag([clique(4)] * 3)
    with pytest.warns(UserWarning, match="3 components for 2 clusters"):
        model(2, affinity="precomputed").fit(graph)
    with pytest.warns(UserWarning, match="not symmetric"):
        labels = model(affinity="precomputed").fit_predict(sparse.triu(graph))
    assert_same_regions(labels, np.arange(12) // 4)


@pytest.mark.parametrize(
    ("options", "samples", "error", "message"),
    [
        ({"count": 9}, np.eye(5, 2), ValueError, "n_clusters is 9.* 5"),
        ({"affinity": "precomputed"}, np.eye(5, 2), ValueError, "square"),
        ({"affinity": "nearest_neighbors"}, np.eye(5, 2), ValueError, "n_neighbors is 10"),
        ({"affinity": "nearest"}, np.eye(5, 2), ValueError, "affinity"),
        ({}, np.zeros((2 * 10**6, 1)), MemoryError, "self_tuning"),
    ],
)
def test_bad_input(options, samples, error, message):
    with pytest.raises(error, match=message):
        model(**options).fit(samples)
