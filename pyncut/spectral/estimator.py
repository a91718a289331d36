"""Spectral clustering as a scikit-learn estimator. Importing this imports scikit-learn."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from sklearn import cluster, get_config
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from pyncut._runtime import default_threads, make_context
from pyncut.graphs.features import feature_affinity
from pyncut.graphs.kernels import connectivity, kernel_between, kernel_matrix, links_of
from pyncut.spectral.embedding import DEFAULT_TOL, spectral_embedding
from pyncut.spectral.partition import normalized_cut

_SOLVERS = ("multilevel", "lanczos")
_PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")

#: The affinities that fall with a distance, by which `predict` then finds neighbours.
_METRICS = {
    "rbf": "euclidean",
    "laplacian": "manhattan",
    "nearest_neighbors": "euclidean",
    "self_tuning": "euclidean",
    "precomputed_nearest_neighbors": "precomputed",
}
_COUNT = Interval(Integral, 1, None, closed="left")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")

#: scikit-learn's k-means and searches run on one of these threads: more hang in a forked child.
_OPENMP = ThreadpoolController().select(user_api="openmp")


class SpectralClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster samples by the lowest eigenvectors of their affinity.

    It takes the parameters of `sklearn.cluster.SpectralClustering`, with the same defaults but for
    `gamma`. It can also obey constraints, choose the number of clusters, and label new samples.

    Parameters
    ----------
    n_clusters : int, "auto" or None
        With "auto" or None, as `normalized_cut` chooses it.
    eigen_solver : {"arpack", "lobpcg", "amg", "multilevel", "lanczos"}, optional
        scikit-learn's three names all stand for the default solver of `spectral_embedding`.
    n_components : int, optional
        How many eigenvectors k-means sees; by default one per cluster.
    random_state : int or numpy.random.RandomState, optional
        None is the seed 0, so NumPy's global generator is never touched.
    n_init : int
        How many times k-means starts.
    gamma : float, optional
        The coefficient of the rbf, laplacian, chi2, polynomial and sigmoid kernels. By default it
        comes from the data, so that their unit does not matter.
    affinity : str or callable
        "self_tuning" is `feature_affinity`, and "nearest_neighbors" links the same rows without
        weights. A kernel of `sklearn.metrics.pairwise_kernels` links all pairs. With "precomputed"
        X is the affinity, and with "precomputed_nearest_neighbors" it holds distances.
    n_neighbors : int
        For the affinities of neighbours, and for `predict`.
    eigen_tol : float or "auto"
        The `tol` of `spectral_embedding`, held between 1e-10 and that call's default.
    assign_labels : {"kmeans", "discretize", "cluster_qr"}
        "discretize" is `normalized_cut`, which also lowers the true objective. Constraints and
        negative affinities always use it.
    degree, coef0 : float
        Of the polynomial and sigmoid kernels.
    kernel_params : dict, optional
        Keyword arguments for a callable `affinity`.
    n_jobs : int, optional
        Threads for the neighbours and the eigenvectors; by default all that the process may use.
    verbose : bool
        Whether to print how the labels are assigned.

    Attributes
    ----------
    labels_ : (n,) array of int32
    affinity_matrix_ : (n, n) array or sparse matrix
    n_clusters_ : int
        The number that was given or chosen.
    gamma_ : float or None
        The one that was used, if the affinity has one.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X had names for its columns.

    Examples
    --------
    >>> points = [[0, 0], [0, 1], [1, 0], [8, 8], [8, 9], [9, 8]]
    >>> model = SpectralClustering(2, assign_labels="discretize").fit(points)
    >>> model.labels_, model.predict([[7, 7]])
    (array([0, 0, 0, 1, 1, 1], dtype=int32), array([1], dtype=int32))
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [_COUNT, StrOptions({"auto"}), None],
        "eigen_solver": [StrOptions({"arpack", "lobpcg", "amg", *_SOLVERS}), None],
        "n_components": [_COUNT, None],
        "random_state": ["random_state"],
        "n_init": [_COUNT],
        "gamma": [_NOT_NEGATIVE, None],
        "affinity": [callable, StrOptions({*kernel_metrics(), *_METRICS, *_PRECOMPUTED})],
        "n_neighbors": [_COUNT],
        "eigen_tol": [_NOT_NEGATIVE, StrOptions({"auto"})],
        "assign_labels": [StrOptions({"kmeans", "discretize", "cluster_qr"})],
        "degree": [_NOT_NEGATIVE],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "kernel_params": [dict, None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        n_clusters: int | str | None = 8,
        *,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_init: int = 10,
        gamma: float | None = None,
        affinity: str | Callable[..., float] = "rbf",
        n_neighbors: int = 10,
        eigen_tol: float | str = "auto",
        assign_labels: str = "kmeans",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.eigen_solver = eigen_solver
        self.n_components = n_components
        self.random_state = random_state
        self.n_init = n_init
        self.gamma = gamma
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.eigen_tol = eigen_tol
        self.assign_labels = assign_labels
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        seeds: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : (n, dims) or (n, n) array or sparse matrix
            Samples, or what a precomputed `affinity` takes.
        y : ignored
        must_link, cannot_link : (m, 2) array of int, optional
            Pairs of rows that must share a cluster, or must not.
        seeds : (n,) array of int, optional
            Each row's cluster, or -1 where it is unknown. `labels_` keeps these values.

        Returns
        -------
        SpectralClustering
            This estimator.
        """
        self._validate_params()
        X = validate_data(
            self, X, accept_sparse=["csr", "csc", "coo"], dtype=np.float64, ensure_min_samples=2
        )
        n = X.shape[0]
        if self.affinity in _PRECOMPUTED and X.shape != (n, n):
            raise ValueError(f"X must be square with affinity={self.affinity!r}, got {X.shape}")
        if self.affinity not in _PRECOMPUTED and X.shape == (n, n):
            message = "X is square and is read as samples; for a graph, pass affinity='precomputed'"
            warnings.warn(message, stacklevel=2)
        count = int(self.n_clusters) if isinstance(self.n_clusters, Integral) else None
        if (count or 0) > n:
            raise ValueError(f"n_clusters is {count}, but there are only n_samples = {n}")

        constraints = {"must_link": must_link, "cannot_link": cannot_link, "seeds": seeds}
        constraints = {name: each for name, each in constraints.items() if each is not None}
        with _OPENMP.limit(limits=1):
            self.affinity_matrix_, self.gamma_ = self._affinity(X)
            graph = links_of(self.affinity_matrix_)
            self.labels_, self.n_clusters_ = self._cut(graph, count, constraints)
        self._search = self._samples = self._centre = None
        if self.affinity in tuple(_METRICS):
            metric = _METRICS[str(self.affinity)]
            search = NearestNeighbors(
                n_neighbors=min(self.n_neighbors, n), metric=metric, n_jobs=self.n_jobs
            )
            if metric != "precomputed" and not sparse.issparse(X):
                # Far from 0, the search's expanded squares cancel.
                self._centre = np.median(X[:: 1 + n // 1024], axis=0)
            self._search = search.fit(X.copy() if self._centre is None else X - self._centre)
        elif self.affinity != "precomputed":
            self._samples = X.copy()
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        """Give new samples the clusters of the fitted ones that they resemble.

        Where the affinity falls with a distance, the `n_neighbors` nearest vote, by their inverse
        squared distances. Otherwise a sample joins the cluster of its highest mean affinity.

        Parameters
        ----------
        X : (m, dims) or (m, n) array or sparse matrix
            Samples, or with a precomputed `affinity` their values to the n fitted samples.

        Returns
        -------
        (m,) array of int32
        """
        check_is_fitted(self, "labels_")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        names, classes, sizes = np.unique(self.labels_, return_inverse=True, return_counts=True)
        members = sparse.eye_array(len(names), format="csr")[classes]
        labels = np.empty(X.shape[0], np.int32)
        width = len(classes) if self._search is None else len(names)
        for batch in gen_batches(X.shape[0], 1 + 2**22 // width):
            with _OPENMP.limit(limits=1):
                votes = self._resemblance(X[batch]) @ members
            votes = votes.toarray() if sparse.issparse(votes) else votes
            labels[batch] = names[(votes / sizes if self._search is None else votes).argmax(axis=1)]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.affinity != "self_tuning"
        tags.input_tags.pairwise = self.affinity in _PRECOMPUTED
        return tags

    def _n_threads(self) -> int | None:
        if self.n_jobs == 0:
            raise ValueError("n_jobs must not be 0; pass a count, -1 for all, or None")
        if self.n_jobs is not None and self.n_jobs < 0:
            return max(1, default_threads() + 1 + self.n_jobs)
        return self.n_jobs

    def _kernel_options(self) -> dict[str, Any]:
        if callable(self.affinity):
            return self.kernel_params or {}
        return {"degree": self.degree, "coef0": self.coef0}

    def _affinity(self, X: Any) -> tuple[Any, float | None]:
        if self.affinity == "precomputed":
            return X, None
        if self.affinity == "self_tuning":
            graph = feature_affinity(X, n_neighbors=self.n_neighbors, n_threads=self._n_threads())
        elif self.affinity in ("nearest_neighbors", "precomputed_nearest_neighbors"):
            context = make_context(self._n_threads(), None)
            graph = connectivity(X, self.n_neighbors, _METRICS[self.affinity], context)
        else:
            return kernel_matrix(X, self.affinity, self.gamma, self._kernel_options())
        as_array = get_config().get("sparse_interface") == "sparray"
        return graph if as_array else sparse.csr_matrix(graph), None

    def _cut(
        self, graph: sparse.csr_array, count: int | None, constraints: dict[str, Any]
    ) -> tuple[NDArray[np.int32], int]:
        state = check_random_state(0 if self.random_state is None else self.random_state)
        tol = DEFAULT_TOL if self.eigen_tol == "auto" else float(self.eigen_tol)
        options: dict[str, Any] = {
            "solver": self.eigen_solver if self.eigen_solver in _SOLVERS else "auto",
            "tol": min(max(tol, 1e-10), DEFAULT_TOL),
            "rng": state.randint(2**31 - 1),
            "n_threads": self._n_threads(),
        }
        # Only the true objective knows of constraints, and of vectors that repulsion leaves idle.
        is_guided = bool(constraints) or graph.data.min(initial=0) < 0
        method = "discretize" if is_guided else self.assign_labels
        if self.verbose:
            print(f"Computing label assignment using {method}")
        embedding = None
        if method == "discretize" or count is None:
            cut = normalized_cut(graph, count, **constraints, **options)
            labels, count, embedding = cut.labels, len(np.unique(cut.labels)), cut.embedding
        width = min(self.n_components or count, graph.shape[0]) if method == "kmeans" else count
        if embedding is None or (method == "kmeans" and len(embedding.values) < width):
            embedding = spectral_embedding(graph, max(width, count), **options)
        if method == "kmeans":
            if embedding.values[width - 1] == 0:  # So few null vectors tell too few groups apart.
                width = max(width, count)
            vectors = embedding.vectors[:, :width]
            _, labels, _ = cluster.k_means(
                vectors, count, random_state=state, n_init=self.n_init, verbose=self.verbose
            )
        elif method == "cluster_qr":
            labels = _pivoted_labels(embedding.vectors[:, :count])
        if not is_guided and embedding.values[count - 1] == 0:
            _warn_of_components(graph, count)
        return labels.astype(np.int32, copy=False), count

    def _resemblance(self, X: Any) -> Any:
        """Return the weight that each row of `X` gives to each fitted sample."""
        if self._samples is not None:
            options = self._kernel_options()
            return kernel_between(X, self._samples, self.affinity, self.gamma_, options)
        if self._search is None:
            return X
        if self._centre is not None:
            X = (X.toarray() if sparse.issparse(X) else X) - self._centre
        distances, found = self._search.kneighbors(X)
        closest = np.broadcast_to(distances[:, :1], distances.shape)
        ratios = np.divide(closest, distances, out=np.ones(found.shape), where=distances > 0)
        starts = np.arange(0, found.size + 1, found.shape[1])
        shape = len(found), len(self.labels_)
        return sparse.csr_array((ratios.ravel() ** 2, found.ravel(), starts), shape=shape)


def _pivoted_labels(vectors: NDArray[np.float64]) -> Any:
    """Label rows by the most independent ones among them (Damle, Minden and Ying 2019)."""
    pivots = linalg.qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    rotation, _ = linalg.polar(vectors[pivots].T)
    return np.abs(vectors @ rotation).argmax(axis=1)


def _warn_of_components(graph: sparse.csr_array, count: int) -> None:
    if (n_components := connected_components(graph, directed=False)[0]) > count > 1:
        warnings.warn(
            f"the graph is not fully connected: it has {n_components} components for {count} "
            "clusters, so their grouping is arbitrary; raise n_neighbors, or lower gamma",
            stacklevel=4,
        )
