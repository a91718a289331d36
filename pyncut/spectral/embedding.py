"""The lowest eigenvectors of a graph's normalized Laplacian."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_count, as_positive, as_seed, check_choice
from pyncut._draw import middle_plane, png_bytes, signed_tiles
from pyncut._runtime import Progress, make_context, require_memory
from pyncut.graphs.convert import GraphLike, compile_signed, grid_shape_of
from pyncut.spectral.signed import impose, signed_problem

Solver = Literal["auto", "lanczos", "multilevel"]

#: A kernel that takes n_vectors, solver, tol, max_products, a seed and a context.
Solve = Callable[
    [int, str, float, int, int, _core.Context],
    tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64], bool, int],
]

DEFAULT_TOL = 0.01
MAX_PRODUCTS = 20_000


class ConvergenceWarning(RuntimeWarning):
    """A solver ran out of work before it reached its tolerance."""


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """The lowest solutions of ``(D - W) x = value D x``. Its arrays are read-only.

    Attributes
    ----------
    values : (n_vectors,) array of float64
        Ascending, starting with one 0 per connected component. Repulsion makes some negative.
    vectors : (n, n_vectors) array of float64
        D-orthonormal columns. Without repulsion or regularization, the first is constant.
    residuals : (n_vectors,) array of float64
        The norms of ``D**-0.5 ((D - W) x - value D x)``.
    converged : bool
        Whether every pair met the tolerance.
    n_products : int
        How often the graph multiplied a block of vectors.
    grid_shape : tuple of int or None
        The shape to give a column, if the graph was a `GridGraph`.
    """

    values: NDArray[np.float64]
    vectors: NDArray[np.float64]
    residuals: NDArray[np.float64]
    converged: bool
    n_products: int
    grid_shape: tuple[int, ...] | None

    def __repr__(self) -> str:
        n, n_vectors = self.vectors.shape
        return (
            f"Embedding({n_vectors} vectors of {n:,} nodes, "
            f"values up to {self.values[-1]:.3g}, converged={self.converged})"
        )

    def _repr_png_(self) -> bytes | None:
        if self.grid_shape is None:
            return None
        maps = middle_plane(self.vectors[:, :16].reshape(*self.grid_shape, -1), self.grid_shape)
        return png_bytes(signed_tiles(np.moveaxis(maps, -1, 0)))


def spectral_embedding(
    graph: GraphLike,
    n_vectors: int,
    *,
    repulsion: GraphLike | None = None,
    regularization: ArrayLike = 0,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    max_products: int = MAX_PRODUCTS,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Embedding:
    """Find the lowest eigenvectors of ``(D - W) x = value D x``, repeated values included.

    Parameters
    ----------
    graph : GridGraph, sparse array or (n, n) array
        The symmetric affinity W. D holds its row sums, and 1 for a node without links, which is a
        component of its own. Negative weights repel.
    n_vectors : int
        How many to find, counting the trivial one.
    repulsion : GridGraph, sparse array or (n, n) array, optional
        Symmetric and not negative. With attraction A and repulsion R, W stands for
        ``A - R + D_R``, and D for ``D_A + D_R``.
    regularization : float or array of one per node
        An amount, in the weights' unit, that is added to W's diagonal, and twice to D. It keeps
        weakly linked nodes from forming classes of their own.
    solver : {"auto", "lanczos", "multilevel"}
        Restarted block Lanczos suits any graph. The multilevel solver is far quicker on images,
        meshes and other graphs with small eigenvalues, and hands the rest to Lanczos. "auto"
        chooses it, but first tries plain filtering on networks and other graphs of high dimension.
    tol : float
        Each value is within ``tol * abs(value) + 1e-12`` of the truth, and each residual is below
        `tol` too, where rounding allows. Below 1e-4 the work is done in double precision.
    max_products : int
        The most block products to spend.
    rng : int or numpy.random.Generator, optional
        Seeds the starting vectors. The default is a fixed seed.
    n_threads : int, optional
        By default all that the process may use. It never changes the result.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    Embedding

    Warns
    -----
    ConvergenceWarning
        If the solver stopped short; the result then has ``converged=False``.

    References
    ----------
    Shi and Malik, "Normalized cuts and image segmentation", PAMI 2000.

    Examples
    --------
    >>> spectral_embedding([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 3).values.round(9)
    array([0., 1., 2.])
    """
    context = make_context(n_threads, progress)
    compiled, repels = compile_signed(graph, context)
    n_vectors = count_within(compiled, n_vectors, "n_vectors")
    solve: Solve = functools.partial(_core.spectral_embedding, compiled)
    if repels or repulsion is not None or np.any(regularization):
        problem = signed_problem(graph, compiled, repels, repulsion, regularization, context)
        impose(problem, context)
        solve = problem.solve
    embedding = run_solver(
        solve,
        compiled.size,
        n_vectors,
        as_seed(rng),
        context,
        solver=solver,
        tol=tol,
        max_products=as_count(max_products, "max_products", least=2),
        grid_shape=grid_shape_of(graph),
    )
    context.report(1)
    return embedding


def count_within(graph: _core.Graph, value: int, name: str) -> int:
    count = as_count(value, name)
    if count > graph.size:
        raise ValueError(f"{name} is {count}, but the graph has only {graph.size} nodes")
    return count


def embed(
    graph: _core.Graph,
    n_vectors: int,
    seed: int,
    context: _core.Context,
    *,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    max_products: int = MAX_PRODUCTS,
    grid_shape: tuple[int, ...] | None = None,
) -> Embedding:
    """Solve a graph that is checked already."""
    solve = functools.partial(_core.spectral_embedding, graph)
    return run_solver(
        solve,
        graph.size,
        n_vectors,
        seed,
        context,
        solver=solver,
        tol=tol,
        max_products=max_products,
        grid_shape=grid_shape,
        stacklevel=4,
    )


def run_solver(
    solve: Solve,
    n_nodes: int,
    n_vectors: int,
    seed: int,
    context: _core.Context,
    *,
    solver: Solver,
    tol: float,
    max_products: int = MAX_PRODUCTS,
    grid_shape: tuple[int, ...] | None = None,
    stacklevel: int = 3,
) -> Embedding:
    """Check the options of a solve, run it, and warn if it stops short."""
    check_choice(solver, "solver", ("auto", "lanczos", "multilevel"))
    if as_positive(tol, "tol") >= 1:
        raise ValueError(f"tol is a relative error, and must be less than 1; got {tol}")
    width = 1.25 * n_vectors + 12  # Nine blocks of doubles at most, and the projected problem.
    require_memory(
        72 * width * n_nodes + 64 * min(5 * width, n_nodes) ** 2,
        f"finding {n_vectors} eigenvectors of {n_nodes:,} nodes",
        "ask for fewer, or use a smaller graph",
    )
    values, vectors, residuals, converged, n_products = solve(
        n_vectors, solver, tol, min(max_products, 2**60), seed, context
    )
    if not converged:
        warnings.warn(
            f"the eigenvectors did not reach tol={tol:g} in {n_products} products (the largest "
            f"residual is {residuals.max():.1e}); raise max_products or tol in spectral_embedding",
            ConvergenceWarning,
            stacklevel=stacklevel,
        )
    for array in (values, vectors, residuals):
        array.flags.writeable = False
    return Embedding(values, vectors, residuals, converged, n_products, grid_shape)
