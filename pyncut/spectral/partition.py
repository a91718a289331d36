"""Multiclass normalized cuts."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_seed
from pyncut._draw import middle_plane, overlay, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.graphs.convert import GraphLike, compile_signed, grid_shape_of
from pyncut.spectral.constraints import Attention, Constraints
from pyncut.spectral.embedding import (
    DEFAULT_TOL,
    Embedding,
    Solver,
    count_within,
    embed,
    run_solver,
)
from pyncut.spectral.signed import signed_problem
from pyncut.spectral.starts import guided_labels, vectors_needed

#: How many eigenvalues are looked at to choose a number of clusters.
_N_SURVEYED = 17

_FOREIGN = "embedding does not belong to this graph and its guidance; solve this one, or pass none"


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """A graph's nodes, divided into classes.

    Attributes
    ----------
    labels : (n,) array of int32
        Classes from 0, numbered in order of first appearance. None is empty. With `seeds`, the
        seeds' values, in the seeds' shape.
    ncut : float
        The sum over the classes of cut / volume. Repulsion within a class counts as cut.
    relaxed_ncut : float
        The sum of as many eigenvalues. To within the solver's tolerance, no partition into this
        many classes has a lower `ncut`, unless constraints were smoothed.
    embedding : Embedding
        The eigenvectors, which `normalized_cut` can use again.
    """

    labels: NDArray[np.int32]
    ncut: float
    relaxed_ncut: float
    embedding: Embedding

    def __repr__(self) -> str:
        return (
            f"Partition({len(np.unique(self.labels))} classes of {self.labels.size:,} nodes, "
            f"ncut={self.ncut:.4g}, relaxed_ncut={self.relaxed_ncut:.4g})"
        )

    def _repr_png_(self) -> bytes | None:
        if (shape := self.embedding.grid_shape) is None:
            return None
        labels = middle_plane(self.labels.reshape(shape), shape) + 1
        return png_bytes(overlay(labels, labels))


def normalized_cut(
    graph: GraphLike,
    n_clusters: int | None = None,
    *,
    repulsion: GraphLike | None = None,
    regularization: ArrayLike = 0,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    seeds: ArrayLike | None = None,
    attention: Attention = None,
    smooth: bool = True,
    embedding: Embedding | None = None,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Divide a graph into exactly `n_clusters` classes with a low normalized cut.

    The eigenvectors are rotated to the nearest discrete solution, and then single nodes change
    class while that lowers the true objective. The labels obey every constraint.

    Parameters
    ----------
    graph : GridGraph, sparse array or (n, n) array
        A symmetric affinity. Negative weights repel.
    n_clusters : int, optional
        By default the count, from 2 to 16, that the widest gap in the eigenvalues follows; with
        `seeds`, the number of their values, but at least 2.
    repulsion, regularization
        As in `spectral_embedding`.
    must_link, cannot_link : (m, 2) array of int, optional
        Pairs of nodes that must share a class, or must not. On a `GridGraph`, a node may be given
        by its coordinates.
    seeds : array of int, optional
        Each node's class, or -1 where it is unknown. Any further classes get the next values.
    attention : "frame" or coordinates, optional
        On a `GridGraph`, seeds the grid's frame with 0, and a point of interest with 1.
    smooth : bool
        Whether the eigenvectors must agree on the neighbourhoods of linked nodes, rather than on
        the nodes themselves, which they can do by detaching them. It applies to the smallest
        linked sets, up to 256 nodes in all.
    embedding : Embedding, optional
        At least `n_clusters` eigenvectors of this same graph, repulsion and regularization, with
        the same constraints or none. They are not solved for again.
    solver, tol, rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    Partition

    Raises
    ------
    ValueError
        If constraints conflict, or if no labelling that obeys them was found. It names the nodes.

    References
    ----------
    Yu and Shi, "Multiclass spectral clustering", ICCV 2003.

    Yu, "Computational models of perceptual organization", Carnegie Mellon University, 2003.

    Examples
    --------
    >>> chain = np.diag([5, 5, 1, 5, 5], 1)
    >>> normalized_cut(chain + chain.T, 2).labels
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    >>> normalized_cut(chain + chain.T, seeds=[7, -1, -1, 7, 2, -1]).labels
    array([7, 7, 7, 7, 2, 2], dtype=int32)
    """
    context = make_context(n_threads, progress)
    seed = as_seed(rng)
    compiled, repels = compile_signed(graph, context)
    grid_shape = grid_shape_of(graph)
    if n_clusters is not None:
        n_clusters = count_within(compiled, n_clusters, "n_clusters")
    constraints = Constraints.of(
        compiled.size, grid_shape, must_link, cannot_link, seeds, attention
    )
    n_clusters = constraints.checked_count(n_clusters)
    early, late = context.stage(0, 0.85), context.stage(0.85, 1)
    if embedding is not None:
        _check_reusable(embedding, compiled.size, n_clusters or 1)

    if repels or repulsion is not None or np.any(regularization) or constraints.n_units:
        problem = signed_problem(graph, compiled, repels, repulsion, regularization, context)
        # Eigenvectors that were found without the constraints serve too.
        fits = embedding is not None and _solves(embedding, problem, context)
        constraints.impose_on(problem, smooth, context)
        if embedding is None:
            n_vectors = vectors_needed(constraints, n_clusters) if n_clusters else _N_SURVEYED
            embedding = run_solver(
                problem.solve,
                problem.size,
                min(n_vectors, constraints.n_free),
                seed,
                early,
                solver=solver,
                tol=tol,
                grid_shape=grid_shape,
            )
        elif not (fits or _solves(embedding, problem, context)):
            raise ValueError(_FOREIGN)
        least = n_clusters or _guided_count(
            embedding.values[: constraints.n_free], problem.lower_bound
        )
        counts = range(least, 1 + (n_clusters or min(len(embedding.values), constraints.n_free)))
        n_clusters, labels, ncut = guided_labels(
            problem, constraints, embedding, counts, seed, late
        )
        labels = constraints.renamed(labels, n_clusters)
    else:
        if embedding is None:
            n_vectors = n_clusters or min(_N_SURVEYED, compiled.size)
            embedding = embed(
                compiled, n_vectors, seed, early, solver=solver, tol=tol, grid_shape=grid_shape
            )
        elif not _solves(embedding, compiled, context):
            raise ValueError(_FOREIGN)
        n_clusters = n_clusters or _count_before_gap(embedding.values)
        labels, ncut = _core.discretize(compiled, embedding.vectors, n_clusters, seed, late)
    relaxed_ncut = float(embedding.values[:n_clusters].sum())
    return Partition(labels.reshape(constraints.shape), ncut, relaxed_ncut, embedding)


def _check_reusable(embedding: Embedding, n_nodes: int, n_clusters: int) -> None:
    if not isinstance(embedding, Embedding):
        raise TypeError(f"embedding must be an Embedding, got {type(embedding).__name__}")
    n, n_vectors = embedding.vectors.shape
    if n != n_nodes:
        raise ValueError(f"embedding has {n} nodes, but graph has {n_nodes}; solve this graph")
    if n_vectors < n_clusters:
        raise ValueError(
            f"embedding has {n_vectors} vectors, but n_clusters is {n_clusters}; "
            f"pass one from spectral_embedding(graph, {n_clusters}), or none"
        )


def _solves(
    embedding: Embedding, problem: _core.Graph | _core.Guided, context: _core.Context
) -> bool:
    """Test the last pair. Another problem's would give plausible labels and a false bound."""
    x = embedding.vectors[:, -1]
    if isinstance(problem, _core.Guided):
        mass = problem.mass
        lx, x = (block[:, 0] for block in problem.apply(x, context))
    else:
        block = np.zeros((len(x), _core.SIMD_PADDING))
        block[:, 0], block[:, 1] = 1, x
        degrees, wx = _core.product(problem, block, context).T[:2]
        mass, lx = np.where(degrees > 0, degrees, 1), degrees * x - wx
    residual = (lx - embedding.values[-1] * mass * x) / np.sqrt(mass)
    norm_error = abs(np.sum(mass * x * x) - 1)
    residual_norm = np.sqrt(np.square(residual).sum())
    return bool(norm_error <= 1e-4 and residual_norm <= 2 * embedding.residuals[-1] + 1e-5)


def _guided_count(values: NDArray[np.float64], lower_bound: float) -> int:
    """Return the count that the eigenvalues of a guided problem suggest."""
    if len(values) < 3 or values[0] >= 0:
        return _count_before_gap(values - values[0] * (lower_bound != 0), stacklevel=4)
    # K groups that repel each other have K - 1 negative values.
    return min(1 + int(np.count_nonzero(values < 0.01 * values[0])), len(values), _N_SURVEYED - 1)


def _count_before_gap(values: NDArray[np.float64], stacklevel: int = 3) -> int:
    """Return the count after which the eigenvalues jump by the largest factor."""
    if len(values) >= _N_SURVEYED and values[-1] == 0:
        warnings.warn(
            f"graph has {len(values)} or more separate components, so that some classes may be "
            "single nodes, or several components; pass n_clusters, or keep the largest component",
            stacklevel=stacklevel,
        )
    if len(values) < 3 or values[-1] == 0:
        return min(len(values), _N_SURVEYED - 1)
    # Values far below the rest are all as good as zero, so that a jump among them does not count.
    floor = 0.01 * values[-1] * (values[1:-1] > 0) + 1e-300
    return 2 + int(np.argmax(values[2:] / (values[1:-1] + floor)))
