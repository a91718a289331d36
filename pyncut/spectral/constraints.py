"""Must-links, cannot-links, seeds and attention, reduced to units and the pairs of them to part."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array, check_choice
from pyncut._runtime import require_memory
from pyncut.graphs.convert import as_node_values, as_pairs
from pyncut.spectral.signed import impose

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Attention: TypeAlias = "Literal['frame'] | ArrayLike | None"

#: Smoothed constraints are factored densely. More nodes than this hold firm when merely tied.
MOST_SMOOTHED = 256

_MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class Constraints:
    """A unit is a set of nodes that must share a class, or a lone end of a cannot-link."""

    n_nodes: int
    shape: tuple[int, ...]  # Of the labels.
    nodes: NDArray[np.intp]  # Those in a unit, ascending.
    units: NDArray[np.int32]  # Of each of `nodes`.
    n_units: int
    apart: NDArray[np.int32]  # (m, 2) units that must not share a class.
    seed_values: NDArray[np.int32]
    seed_units: NDArray[np.int32]  # Of each of `seed_values`.

    @staticmethod
    def of(
        n: int,
        grid_shape: tuple[int, ...] | None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        seeds: ArrayLike | None = None,
        attention: Attention = None,
    ) -> Constraints:
        """Check the arguments, and refuse those that contradict each other at any count."""
        together = as_pairs(must_link, "must_link", n, grid_shape)
        parted = as_pairs(cannot_link, "cannot_link", n, grid_shape)
        shape: tuple[int, ...] = (n,)
        known = np.empty(0, np.int32)
        if attention is not None:
            if seeds is not None:
                raise ValueError("attention makes seeds of its own; pass either it or seeds")
            known = _attended(attention, grid_shape).ravel()
        elif seeds is not None:
            known = _as_seeds(seeds, n, grid_shape)
            shape, known = known.shape, known.ravel()
        seeded = np.flatnonzero(known >= 0)
        values, which = np.unique(known[seeded], return_inverse=True)
        if not (len(seeded) or len(together) or len(parted)):
            none = np.empty(0, np.int32)
            return Constraints(n, shape, seeded, none, 0, none.reshape(0, 2), none, none)

        from scipy.sparse import csgraph, csr_array

        # The marked nodes and one hub per seed value, joined by what must share a class.
        marked = np.zeros(n, bool)
        marked[seeded] = marked[together] = marked[parted] = True
        nodes, place = np.flatnonzero(marked), np.cumsum(marked) - 1
        hubs = len(nodes) + np.arange(len(values))
        ends = np.vstack([place[together], np.column_stack([place[seeded], hubs[which]])])
        size = len(nodes) + len(hubs)
        joins = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(size, size))
        n_units, units = csgraph.connected_components(joins, directed=False)

        require_memory(100 * len(hubs) ** 2, f"parting {len(hubs):,} seed values", "use fewer")
        rivals = np.vstack([place[parted], hubs[np.column_stack(np.triu_indices(len(hubs), 1))]])
        apart = units[rivals]
        if (clash := apart[:, 0] == apart[:, 1]).any():
            raise ValueError(_conflict(joins, rivals[clash.argmax()], nodes, values))
        return Constraints(
            n, shape, nodes, units[: len(nodes)], n_units, apart, values, units[hubs]
        )

    @property
    def n_free(self) -> int:
        """The most classes that there can be."""
        return self.n_nodes - len(self.nodes) + self.n_units

    def checked_count(self, n_clusters: int | None) -> int | None:
        """Return the number of classes, if it is given or the seeds imply it."""
        n_values = len(self.seed_values)
        if n_clusters is None:
            return min(max(n_values, 2), self.n_free) if n_values else None
        if n_clusters < n_values:
            raise ValueError(
                f"n_clusters is {n_clusters}, but seeds has {n_values} values; "
                "-1 marks the unknown nodes"
            )
        if n_clusters > self.n_free:
            raise ValueError(
                f"n_clusters is {n_clusters}, but must_link and seeds leave only {self.n_free} "
                "sets of nodes to divide"
            )
        return n_clusters

    def impose_on(self, problem: _core.Guided, smooth: bool, context: _core.Context) -> None:
        """Require each unit's nodes, or the averages over their neighbours, to be equal."""
        from scipy.sparse import csr_array

        sizes = np.bincount(self.units)[self.units]
        ranked = np.sort(sizes[sizes > 1])
        limit = (
            2 if not smooth else ranked[MOST_SMOOTHED] if len(ranked) > MOST_SMOOTHED else np.inf
        )
        tied = sizes >= limit
        ties = np.full(self.n_nodes, -1, np.int32)
        ties[self.nodes[tied]] = np.unique(self.units[tied], return_inverse=True)[1]
        smoothed = np.flatnonzero(~tied & (sizes > 1))
        smoothed = smoothed[np.argsort(self.units[smoothed], kind="stable")]
        rows = problem.transitions(self.nodes[smoothed].astype(np.int32))
        impose(
            problem,
            context,
            ties,
            csr_array(rows, (len(smoothed), self.n_nodes)),
            self.units[smoothed],
        )

    def unit_of_nodes(self) -> NDArray[np.int32]:
        """Return each node's unit, and `n_units` for a node in none."""
        units = np.full(self.n_nodes, self.n_units, np.int32)
        units[self.nodes] = self.units
        return units

    def renamed(self, labels: NDArray[np.int32], n_classes: int) -> NDArray[np.int32]:
        """Give the seeded classes the seeds' values, and the others the next ones."""
        if not len(self.seed_values):
            return labels
        class_of_unit = np.empty(self.n_units, np.int32)
        class_of_unit[self.units] = labels[self.nodes]
        names = np.full(n_classes, -1, np.int32)
        names[class_of_unit[self.seed_units]] = self.seed_values
        names[names < 0] = self.seed_values[-1] + 1 + np.arange(n_classes - len(self.seed_values))
        return names[labels]

    def failure(self, units: NDArray[np.int32], n_classes: int, proven: bool) -> str:
        """Say on which units the search for labels failed."""
        firsts = self.nodes[np.unique(self.units, return_index=True)[1]]
        nodes = f"nodes {_listed(np.sort(firsts[units]).tolist())}"
        if (np.bincount(self.units)[units] > 1).any():
            nodes += " and those that must share their classes"
        if proven:
            return (
                f"the constraints conflict: no labelling with {n_classes} classes parts {nodes} "
                "as cannot_link requires; raise n_clusters, or drop some links"
            )
        return (
            f"found no labelling with {n_classes} classes that obeys cannot_link among {nodes}, "
            "though one may exist; raise n_clusters, or drop some links"
        )


def _as_seeds(seeds: ArrayLike, n: int, grid_shape: tuple[int, ...] | None) -> NDArray[np.int32]:
    array = as_node_values(seeds, "seeds", n, grid_shape)
    if array.dtype.kind not in "iu":
        raise TypeError(f"seeds must be integers, with -1 where unknown; got dtype {array.dtype}")
    # Classes without seeds get the values that follow.
    low, high, most = int(array.min()), int(array.max()), 2**31 - 1 - n
    if low < -1 or high > most:
        raise ValueError(
            f"seeds must be from 0 to {most}, or -1 where unknown; got {low if low < -1 else high}"
        )
    return array.astype(np.int32)


def _attended(
    attention: Literal["frame"] | ArrayLike, grid_shape: tuple[int, ...] | None
) -> NDArray[np.int32]:
    """Return seeds: 0 on the outermost pixels, and 1 at the point of interest."""
    if grid_shape is None:
        raise ValueError("attention needs a GridGraph; on another graph, mark the nodes with seeds")
    seeds = np.zeros(grid_shape, np.int32)
    seeds[tuple(slice(1, -1) if extent > 2 else slice(None) for extent in grid_shape)] = -1
    if isinstance(attention, str):
        check_choice(attention, "attention", ("frame",))
        return seeds
    point = as_real_array(attention, "attention")
    inside = point.shape == (len(grid_shape),) and ((point >= 0) & (point < grid_shape)).all()
    if not inside or seeds[tuple(point.astype(np.intp))] == 0:
        raise ValueError(
            "attention must be 'frame', or the coordinates of a pixel within the frame of "
            f"the {grid_shape} grid; got {attention}"
        )
    seeds[tuple(point.astype(np.intp))] = 1
    return seeds


def _conflict(
    joins: csr_array, ends: NDArray[np.intp], nodes: NDArray[np.intp], values: NDArray[np.int32]
) -> str:
    """Describe the shortest chain of constraints that joins two places which must be apart."""
    from scipy.sparse.csgraph import breadth_first_order

    towards = breadth_first_order(joins, ends[1], directed=False)[1]
    path = [int(ends[0])]
    while path[-1] != ends[1]:
        path.append(int(towards[path[-1]]))
    n = len(nodes)
    if path[0] >= n:
        path = path[1:-1]
        parting = (
            f"seeds gives node {nodes[path[0]]} the value {values[ends[0] - n]} "
            f"and node {nodes[path[-1]]} the value {values[ends[1] - n]}"
        )
    elif len(path) == 1:
        return f"the constraints conflict: cannot_link parts node {nodes[path[0]]} from itself"
    else:
        parting = f"cannot_link parts nodes {nodes[path[0]]} and {nodes[path[-1]]}"
    kinds = sorted(
        {"seeds" if max(step) >= n else "must_link" for step in itertools.pairwise(path)}
    )
    chain = _listed([int(nodes[each]) for each in path if each < n])
    return (
        f"the constraints conflict: {parting}, "
        f"but by {' and '.join(kinds)}, nodes {chain} share a class"
    )


def _listed(nodes: list[int]) -> str:
    if len(nodes) > _MOST_NAMED:
        return f"{_listed(nodes[: _MOST_NAMED - 1])}, ..., {nodes[-1]} ({len(nodes):,} in all)"
    return ", ".join(map(str, nodes))
