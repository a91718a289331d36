"""Multiclass normalized cuts."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_seed
from pyncut._draw import middle_plane, overlay, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.graphs.convert import GraphLike, compile_graph
from pyncut.graphs.grid import GridGraph
from pyncut.spectral.embedding import DEFAULT_TOL, Embedding, Solver, count_within, embed

#: How many eigenvalues are looked at to choose a number of clusters.
_N_SURVEYED = 17


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """A graph's nodes, divided into classes.

    Attributes
    ----------
    labels : (n,) array of int32
        Classes from 0, numbered in order of first appearance. None is empty.
    ncut : float
        The sum over the classes of cut / volume.
    relaxed_ncut : float
        The sum of as many eigenvalues. To within the solver's tolerance, no partition into this
        many classes has a lower `ncut`.
    embedding : Embedding
        The eigenvectors, which `normalized_cut` can use again.
    """

    labels: NDArray[np.int32]
    ncut: float
    relaxed_ncut: float
    embedding: Embedding

    def __repr__(self) -> str:
        return (
            f"Partition({self.labels.max() + 1} classes of {self.labels.size:,} nodes, "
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
    embedding: Embedding | None = None,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Partition:
    """Divide a graph into exactly `n_clusters` classes with a low normalized cut.

    The eigenvectors are rotated to the nearest discrete solution, and then single nodes change
    class while that lowers the true objective.

    Parameters
    ----------
    graph : GridGraph, sparse array or (n, n) array
        A symmetric, non-negative affinity.
    n_clusters : int, optional
        By default the count, from 2 to 16, that the widest gap in the eigenvalues follows.
    embedding : Embedding, optional
        Eigenvectors of this same graph, at least `n_clusters` of them. Nothing is solved again.
    solver, tol, rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    Partition

    References
    ----------
    Yu and Shi, "Multiclass spectral clustering", ICCV 2003.

    Examples
    --------
    >>> chain = np.diag([5, 5, 1, 5, 5], 1)
    >>> normalized_cut(chain + chain.T, 2).labels
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    """
    context = make_context(n_threads, progress)
    seed = as_seed(rng)
    compiled = compile_graph(graph, context)
    if n_clusters is not None:
        n_clusters = count_within(compiled, n_clusters, "n_clusters")
    if embedding is None:
        embedding = embed(
            compiled,
            n_clusters or min(_N_SURVEYED, compiled.size),
            seed,
            context.stage(0, 0.85),
            solver=solver,
            tol=tol,
            grid_shape=graph.grid_shape if isinstance(graph, GridGraph) else None,
        )
    else:
        _check_reusable(embedding, compiled, n_clusters or 1, context)
    n_clusters = n_clusters or _count_before_gap(embedding.values)
    labels, ncut = _core.discretize(
        compiled, embedding.vectors, n_clusters, seed, context.stage(0.85, 1)
    )
    return Partition(labels, ncut, float(embedding.values[:n_clusters].sum()), embedding)


def _check_reusable(
    embedding: Embedding, graph: _core.Graph, n_clusters: int, context: _core.Context
) -> None:
    if not isinstance(embedding, Embedding):
        raise TypeError(f"embedding must be an Embedding, got {type(embedding).__name__}")
    n, n_vectors = embedding.vectors.shape
    if n != graph.size:
        raise ValueError(f"embedding has {n} nodes, but graph has {graph.size}; solve this graph")
    if n_vectors < n_clusters:
        raise ValueError(
            f"embedding has {n_vectors} vectors, but n_clusters is {n_clusters}; "
            f"pass one from spectral_embedding(graph, {n_clusters}), or none"
        )
    # An embedding of another graph would give plausible labels and a false bound.
    x = embedding.vectors[:, -1]
    block = np.zeros((n, _core.SIMD_PADDING))
    block[:, 0], block[:, 1] = 1, x
    degrees, wx = _core.product(graph, block, context).T[:2]
    mass = np.where(degrees > 0, degrees, 1)
    residual = (degrees * x - wx - embedding.values[-1] * mass * x) / np.sqrt(mass)
    norm_error = abs(np.sum(mass * x * x) - 1)
    residual_norm = np.sqrt(np.square(residual).sum())
    if norm_error > 1e-4 or residual_norm > 2 * embedding.residuals[-1] + 1e-5:
        raise ValueError("embedding does not belong to this graph; solve this graph, or pass none")


def _count_before_gap(values: NDArray[np.float64]) -> int:
    """Return the count after which the eigenvalues jump by the largest factor."""
    if len(values) >= _N_SURVEYED and values[-1] == 0:
        warnings.warn(
            f"graph has {len(values)} or more separate components, so that some classes may be "
            "single nodes, or several components; pass n_clusters, or keep the largest component",
            stacklevel=3,
        )
    if len(values) < 3 or values[-1] == 0:
        return min(len(values), _N_SURVEYED - 1)
    # Values far below the rest are all as good as zero, so that a jump among them does not count.
    floor = 0.01 * values[-1] * (values[1:-1] > 0) + 1e-300
    return 2 + int(np.argmax(values[2:] / (values[1:-1] + floor)))
