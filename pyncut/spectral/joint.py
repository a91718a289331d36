"""Joint cuts of pixels and of the part detections that lie on them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import RngLike, as_count, as_real_array, as_seed
from pyncut._draw import middle_plane, overlay, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.graphs.convert import (
    GraphLike,
    as_matrix,
    as_node_values,
    compile_graph,
    compile_signed,
    grid_shape_of,
)
from pyncut.spectral.constraints import Constraints
from pyncut.spectral.embedding import DEFAULT_TOL, Embedding, Solver, run_solver
from pyncut.spectral.signed import impose, overlaid
from pyncut.spectral.starts import guided_labels

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Their constraints are factored densely, in cubic time.
MOST_PATCHES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class JointPartition:
    """Pixels and patches, divided into the same classes. Class 0 is the background.

    Attributes
    ----------
    pixel_labels : (n,) array of int32
        In the grid's shape, if `membership` or `background` had it.
    patch_labels : (m,) array of int32
        The class that holds most of each patch's pixels. Those in class 0 are false detections.
    embedding : Embedding
        The eigenvectors, with the pixels' rows first and then the patches'.
    grid_shape : tuple of int or None
        That of the pixel graph, if it was a `GridGraph`.
    """

    pixel_labels: NDArray[np.int32]
    patch_labels: NDArray[np.int32]
    embedding: Embedding
    grid_shape: tuple[int, ...] | None

    def __repr__(self) -> str:
        return (
            f"JointPartition({self.pixel_labels.size:,} pixels, "
            f"{np.count_nonzero(self.patch_labels)} of {len(self.patch_labels)} patches on objects)"
        )

    def _repr_png_(self) -> bytes | None:
        if self.grid_shape is None:
            return None
        labels = middle_plane(self.pixel_labels.reshape(self.grid_shape), self.grid_shape) + 1
        return png_bytes(overlay(labels, labels))


def joint_cut(
    pixel_graph: GraphLike,
    patch_graph: GraphLike,
    membership: GraphLike,
    n_clusters: int = 2,
    *,
    background: ArrayLike | None = None,
    solver: Solver = "auto",
    tol: float = DEFAULT_TOL,
    rng: RngLike = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> JointPartition:
    """Cut pixels and detected parts together, so that each corrects the other.

    It is the normalized cut of the two graphs side by side, scaled to the same total weight, in
    which each patch's value is the average of its pixels', weighted by their degrees. Patches
    that agree pull their pixels into one object; a patch that agrees with none follows its pixels
    into the background.

    Parameters
    ----------
    pixel_graph : GridGraph, sparse array or (n, n) array
        A symmetric affinity.
    patch_graph : sparse array or (m, m) array
        How well each two patches agree, in any unit; for at most 2,000 patches.
    membership : sparse array or (m, n) array
        Row p weighs the pixels that patch p takes for its object; the grid's shape may stand for
        n. `part_graphs` makes it and `patch_graph` from detections.
    n_clusters : int
        The number of objects, plus one for the background. A class may get no pixel, as when its
        patches lie on `background`.
    background : array of bool, optional
        Pixels that are known to be background. By default, on a `GridGraph`, those more than
        a patch's side from every patch that has a tenth of the best agreement. On another graph,
        none; class 0 is then the one with the least of the patch graph's weight.
    solver, tol, rng, n_threads, progress
        As in `spectral_embedding`.

    Returns
    -------
    JointPartition

    References
    ----------
    Yu, "Computational models of perceptual organization", Carnegie Mellon University, 2003.

    Examples
    --------
    Two patches that agree join the ends of a chain, and a third is false.

    >>> chain = np.diag([9, 1, 9, 9, 9, 1, 9], 1)
    >>> agreement = [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    >>> result = joint_cut(chain + chain.T, agreement, np.eye(8)[[0, 7, 3]])
    >>> result.pixel_labels, result.patch_labels
    (array([1, 1, 0, 0, 0, 0, 1, 1], dtype=int32), array([1, 1, 0], dtype=int32))
    """
    from scipy import sparse

    context = make_context(n_threads, progress)
    seed, count = as_seed(rng), as_count(n_clusters, "n_clusters", least=2)
    pixels, repels = compile_signed(pixel_graph, context, "pixel_graph")
    if repels:
        raise ValueError("pixel_graph must not have negative weights in a joint cut; clip them")
    patches = as_matrix(patch_graph, context, "patch_graph")
    n, m, grid_shape = pixels.size, patches.shape[0], grid_shape_of(pixel_graph)
    if m > MOST_PATCHES:
        raise ValueError(
            f"patch_graph may have at most {MOST_PATCHES} patches, got {m}; keep the best"
        )
    patch_links = compile_graph(patches, context, "patch_graph")
    agreements = _core.degrees(patch_links, context)
    degrees = _core.degrees(pixels, context)
    if not degrees.any():
        raise ValueError("pixel_graph has no links, so there is nothing to cut")
    shares, shape = _as_shares(membership, m, degrees, grid_shape)
    if background is None:
        known = _far_from(shares[agreements >= 0.1 * agreements.max()], grid_shape)
    else:
        known = as_node_values(background, "background", n, grid_shape) != 0
        shape, known = known.shape if known.ndim > 1 else shape, known.ravel()
    ties = np.full(n + m, -1, np.int32)
    ties[np.flatnonzero(known)] = 0
    if count > n - known.sum() + known.any():
        raise ValueError(
            f"n_clusters is {count}, but only {n - known.sum()} pixels are not background"
        )

    # A patch without links would count as a component of mass 1, whatever the weights' unit.
    total = degrees.sum()
    scaled = patches.astype(float) * (total / (agreements.sum() or 1.0)) + sparse.diags_array(
        (agreements == 0) * (1e-6 * total / n)
    )
    problem = overlaid(
        pixels, sparse.block_diag([sparse.csr_array((n, n)), scaled], "csr"), None, context
    )
    shares.resize(m, n + m)
    averages = sparse.vstack([shares, sparse.eye_array(m, n + m, k=n)], "csr")
    in_pairs = np.arange(2 * m).reshape(2, m).T.ravel()
    impose(problem, context, ties, averages[in_pairs], np.arange(m, dtype=np.int32).repeat(2))
    embedding = run_solver(
        problem.solve, n + m, count, seed, context.stage(0, 0.85), solver=solver, tol=tol
    )

    # The lowest cut may well part two stretches of background, so the objects are named.
    seeds, leaders = ties.copy(), _leaders(patch_links, agreements, context)[: count - 1]
    seeds[n + leaders] = 1 + np.arange(len(leaders))
    # A pixel that is most of a patch must not change class without it.
    owners = np.arange(m).repeat(np.diff(shares.indptr))
    most = np.flatnonzero((shares.data > 0.5) & ~known[shares.indices])
    most = most[np.unique(shares.indices[most], return_index=True)[1]]
    constraints = Constraints.of(
        n + m, None, np.column_stack([n + owners[most], shares.indices[most]]), seeds=seeds
    )
    labels = guided_labels(
        problem, constraints, embedding, range(count, count + 1), seed, context.stage(0.85, 1)
    )[1]

    votes = np.bincount(owners * count + labels[shares.indices], shares.data, m * count)
    patch_labels = votes.reshape(m, count).argmax(axis=1)
    ground = (
        labels[known.argmax()]
        if known.any()
        else np.bincount(patch_labels, agreements, count).argmin()
    )
    names = np.insert(np.arange(1, count, dtype=np.int32), ground, 0)
    return JointPartition(
        names[labels[:n]].reshape(shape), names[patch_labels], embedding, grid_shape
    )


def _as_shares(
    membership: Any, m: int, degrees: NDArray[np.float64], grid_shape: tuple[int, ...] | None
) -> tuple[csr_array, tuple[int, ...]]:
    """Return rows that add up to 1, and the shape that a row had.

    Pixels count by their degrees. Otherwise a few weakly linked ones, on a contour, could meet a
    patch's constraint by themselves at next to no cost.
    """
    from scipy import sparse

    n = len(degrees)
    array = membership if sparse.issparse(membership) else as_real_array(membership, "membership")
    shape = array.shape[1:]
    if array.shape[:1] != (m,) or shape not in ((n,), grid_shape):
        raise ValueError(
            f"membership must have a row per patch and a column per pixel, shape ({m}, {n}); "
            f"got {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        raise TypeError(f"membership must hold real numbers, got dtype {array.dtype}")
    shares = sparse.csr_array(array.reshape(m, n), dtype=float, copy=True)
    shares.check_format()
    shares.eliminate_zeros()
    if not (np.isfinite(shares.data) & (shares.data > 0)).all():
        raise ValueError("membership must be finite and not negative")
    if not (sizes := np.diff(shares.indptr)).all():
        raise ValueError(f"membership gives patch {sizes.argmin()} no pixel; drop that patch")
    shares.data *= degrees[shares.indices] / degrees.max() + 1e-30
    shares.data /= shares.sum(axis=1).repeat(sizes)
    return shares, shape


def _leaders(
    patch_links: _core.Graph, agreements: NDArray[np.float64], context: _core.Context
) -> NDArray[np.intp]:
    """Return the best linked patch of each set that agrees, the best first."""
    order = np.argsort(-agreements, kind="stable")
    sets = _core.connected_components(patch_links, context)[order]
    leaders = order[np.sort(np.unique(sets, return_index=True)[1])]
    linked: NDArray[np.intp] = leaders[agreements[leaders] > 0]
    return linked


def _far_from(shares: csr_array, grid_shape: tuple[int, ...] | None) -> NDArray[np.bool_]:
    """Return the pixels that are far from every patch along some axis."""
    from scipy.ndimage import maximum_filter

    covered = np.zeros(shares.shape[1], bool)
    if grid_shape is None:
        return covered
    covered[shares.indices] = True
    side = np.median(np.diff(shares.indptr)) ** (1 / len(grid_shape))
    far: NDArray[np.bool_] = ~maximum_filter(covered.reshape(grid_shape), 2 * round(side) + 1)
    return far.ravel()
