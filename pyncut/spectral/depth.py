"""Directed cuts: segments together with their order in depth."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_positive, as_seed
from pyncut._draw import middle_plane, overlay, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.graphs.convert import (
    GraphLike,
    as_matrix,
    as_pairs,
    as_rows,
    compile_signed,
    grid_shape_of,
)
from pyncut.spectral.embedding import DEFAULT_TOL, Solver, count_within, run_solver
from pyncut.spectral.layering import N_LEVELS, breach, ranked, threshold
from pyncut.spectral.signed import overlaid

if TYPE_CHECKING:
    from scipy.sparse import coo_array


@dataclass(frozen=True, eq=False, repr=False)
class Layers:
    """A graph's nodes, divided into layers from back to front.

    Attributes
    ----------
    labels : (n,) array of int32
        From 0, the farthest layer, to the nearest. None is empty.
    phase : (n,) array of float64
        The angle of `vector` in radians, from 0; larger is nearer.
    vector : (n,) array of complex128
        The lowest eigenvector of ``(D - H) z = value D z``.
    value : float
        Its eigenvalue, which is near 0 if all relations can hold at once.
    converged : bool
    grid_shape : tuple of int or None
        The shape to give the arrays, if the graph was a `GridGraph`.
    """

    labels: NDArray[np.int32]
    phase: NDArray[np.float64]
    vector: NDArray[np.complex128]
    value: float
    converged: bool
    grid_shape: tuple[int, ...] | None

    def __repr__(self) -> str:
        return f"Layers({self.labels.max() + 1} layers of {self.labels.size:,} nodes)"

    def _repr_png_(self) -> bytes | None:
        if self.grid_shape is None:
            return None
        labels = middle_plane(self.labels.reshape(self.grid_shape), self.grid_shape) + 1
        return png_bytes(overlay(labels, labels))


def depth_cut(
    graph: GraphLike,
    in_front: GraphLike,
    n_layers: int | None = None,
    *,
    angle: float | None = None,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Layers:
    """Divide a graph into layers, and order them in depth.

    Attraction A asks two nodes for the same phase, and a relation R asks the nearer one to lead by
    `angle`. The phase of the lowest eigenvector of ``H = A + R exp(i angle) + R' exp(-i angle)`` is
    cut at the thresholds that part related nodes and sever little attraction. So is the order of
    the pieces that attraction holds together, and the better outcome is kept.

    Parameters
    ----------
    graph : GridGraph, sparse array or (n, n) array
        A symmetric, non-negative affinity.
    in_front : sparse array, (n, n) array or (m, 2) array of int
        ``in_front[p, q]`` is the evidence that p is in front of q, in the unit of the graph's
        weights; `depth_relations` and `junction_relations` make such matrices. Or pairs
        (nearer, farther), each of which weighs as much as an average node's links.
    n_layers : int, optional
        Exactly this many, at most 256. By default, up to 16: as many as meet the most pairs, or
        with a matrix, those whose evidence outweighs the attraction between them.
    angle : float, optional
        In radians, at most ``pi / 2``. By default ``pi / 8``, or less for more than 8 layers, so
        that the layers do not wrap around the circle.
    solver, tol, rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    Layers

    References
    ----------
    Yu, "Computational models of perceptual organization", Carnegie Mellon University, 2003.

    Examples
    --------
    >>> chain = np.diag([9, 0.1, 9, 0.1, 9], 1)
    >>> depth_cut(chain + chain.T, [(1, 2), (4, 1)]).labels
    array([1, 1, 0, 0, 2, 2], dtype=int32)
    """
    context = make_context(n_threads, progress)
    seed = as_seed(rng)
    compiled, repels = compile_signed(graph, context)
    if repels:
        raise ValueError("graph must not have negative weights in a depth cut; clip them")
    if (
        n_layers is not None
        and (n_layers := count_within(compiled, n_layers, "n_layers")) > N_LEVELS
    ):
        raise ValueError(f"n_layers may be at most {N_LEVELS}, got {n_layers}")
    angle = math.pi / max(8, n_layers or 0) if angle is None else as_positive(angle, "angle")
    if angle > math.pi / 2:
        raise ValueError(f"angle is in radians, and may be at most pi / 2; got {angle}")
    degrees = _core.degrees(compiled, context)
    relations, firmness = _as_relations(in_front, degrees, grid_shape_of(graph), context)

    pieces, anchors = _pieces(compiled, relations, degrees, context)
    solve = functools.partial(
        _core.directed_embedding, compiled, *_hermitian(relations, angle, anchors, degrees)
    )
    # Each value comes twice. The second pair gives the preconditioner a shift of a useful size.
    size = 2 * compiled.size
    embedding = run_solver(
        solve, size, min(3, size), seed, context.stage(0, 0.8), solver=solver, tol=tol
    )
    vector = np.ascontiguousarray(embedding.vectors[:, 0]).view(np.complex128)
    phase = _unrolled(np.angle(vector), pieces, degrees)

    # Whichever is in front, related nodes belong to different layers, and so repel.
    problem = overlaid(compiled, -(relations + relations.T).tocsr(), None, context)
    orders = [ranked(phase, problem.merged_pieces(context), relations), phase]
    if firmness > 1 and (n_ends := len(np.union1d(relations.row, relations.col))):
        # A few pairs are too weak to keep leaky regions from merging, so the merging stops early.
        regions = problem.merged_labels(min(n_ends, N_LEVELS), context)
        orders.append(ranked(phase, regions, relations))

    # Ranked pieces have rough outlines, so they are judged only once those are polished.
    least, labels = math.inf, np.zeros(compiled.size, np.int32)
    for order in orders:
        rough, start = threshold(order, compiled, relations, n_layers, firmness, context)
        if order is not phase or rough < least:
            layers = _polished(problem, start, seed, context.stage(0.9, 0.9))
            if (value := breach(layers, compiled, relations, firmness, context)) < least:
                least, labels = value, layers
    context.report(1)
    return Layers(
        labels, phase, vector, float(embedding.values[0]), embedding.converged, grid_shape_of(graph)
    )


def _polished(
    problem: _core.Guided, start: NDArray[np.int32], seed: int, context: _core.Context
) -> NDArray[np.int32]:
    """Move nodes between layers while that lowers the cut, and keep the layers' order."""
    from scipy.sparse import csr_array

    no_units = np.zeros(len(start), np.int32), as_rows(csr_array((0, 0)))
    labels = problem.discretize([], [start], *no_units, int(start.max()) + 1, seed, context)[0]
    order = np.argsort(np.bincount(labels, start) / np.bincount(labels), kind="stable")
    return np.argsort(order).astype(np.int32)[labels]


def _as_relations(
    in_front: GraphLike,
    degrees: NDArray[np.float64],
    grid_shape: tuple[int, ...] | None,
    context: _core.Context,
) -> tuple[coo_array, float]:
    """Return the relations, and how much more an unmet one counts than severed attraction."""
    from scipy import sparse

    n = len(degrees)
    if grid_shape_of(in_front) is not None:
        raise TypeError("in_front must be directed, but a GridGraph is symmetric")
    if sparse.issparse(in_front) or np.shape(in_front) == (n, n):  # type: ignore[arg-type,unused-ignore]
        relations = as_matrix(in_front, context, "in_front").astype(float).tocoo()
        if relations.shape[0] != n:
            raise ValueError(f"in_front has {relations.shape[0]} nodes, but graph has {n}")
        firmness = 1.0
    else:
        pairs = as_pairs(in_front, "in_front", n, grid_shape)  # type: ignore[arg-type,unused-ignore]
        relations = sparse.coo_array(
            (np.full(len(pairs), degrees.mean() or 1), tuple(pairs.T)), (n, n)
        )
        firmness = float(n)  # A pair is a statement, and outweighs all links together.
    relations.eliminate_zeros()
    flawed = ~(relations.data > 0) | np.isinf(relations.data) | (relations.row == relations.col)
    if flawed.any():
        i = flawed.argmax()
        raise ValueError(
            "in_front must be finite and not negative, and no node is in front of itself, but "
            f"in_front[{relations.row[i]}, {relations.col[i]}] is {relations.data[i]:g}"
        )
    return relations, firmness


def _pieces(
    graph: _core.Graph, relations: coo_array, degrees: NDArray[np.float64], context: _core.Context
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Return the pieces that neither links nor relations join, and the best linked node of each."""
    from scipy.sparse import coo_array, csgraph

    parts = _core.connected_components(graph, context)
    if parts.any():
        joins = coo_array(
            (np.ones(relations.nnz), (parts[relations.row], parts[relations.col])),
            (parts.max() + 1,) * 2,
        )
        parts = csgraph.connected_components(joins, directed=False)[1][parts]
    if not parts.any():
        return parts, np.zeros(1, np.intp)
    order = np.argsort(-degrees, kind="stable")
    return parts, order[np.unique(parts[order], return_index=True)[1]]


def _hermitian(
    relations: coo_array, angle: float, anchors: NDArray[np.intp], degrees: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.complex128], NDArray[np.float64]]:
    """Return the entries that the relations add to ``D - H``, and what they add to D.

    The anchors are linked in a tree. That changes no phase within a piece, and keeps the lowest
    eigenvector from vanishing on all pieces but one.
    """
    near = np.concatenate([relations.row, anchors[1:]]).astype(np.int32)
    far = np.concatenate([relations.col, anchors[np.arange(1, len(anchors)) // 2]]).astype(np.int32)
    tie = degrees.mean() or (relations.data.mean() if relations.nnz else 1)
    weights = np.concatenate([relations.data, np.full(len(anchors) - 1, tie)])
    turned = -weights * np.where(np.arange(len(weights)) < relations.nnz, np.exp(1j * angle), 1)
    mass = (
        np.bincount(near, weights, len(degrees)) + np.bincount(far, weights, len(degrees))
    ).astype(float)
    own = np.flatnonzero(mass).astype(np.int32)
    values = np.concatenate([turned, turned.conj(), mass[own]])
    return np.concatenate([near, far, own]), np.concatenate([far, near, own]), values, mass


def _unrolled(
    angles: NDArray[np.float64], pieces: NDArray[np.int32], degrees: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Cut the circle at its widest gap, and put the backs of all pieces level."""
    around = np.sort(angles)
    phase = angles - around[np.diff(around, prepend=around[-1] - 2 * np.pi).argmax()]
    phase[phase < 0] += 2 * np.pi
    if pieces.any():
        # A weakly linked node follows its relations alone, and may lie far behind its layer.
        firm = degrees >= 0.5 * (np.bincount(pieces, degrees) / np.bincount(pieces))[pieces]
        backs = np.full(pieces.max() + 1, np.inf)
        np.minimum.at(backs, pieces[firm], phase[firm])
        phase -= backs[pieces]
        phase -= phase.min()
    unrolled: NDArray[np.float64] = phase
    return unrolled
