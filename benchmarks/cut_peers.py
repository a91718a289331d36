"""PyMaxflow and thinmaxflow behind one small interface, both with capacities in doubles."""

from collections.abc import Iterator

import maxflow
import numpy as np
import thinmaxflow
from numpy.typing import NDArray

from suite.cut_problems import LAMBDAS, GridProblem, MatrixProblem, SparseProblem

Problem = GridProblem | MatrixProblem | SparseProblem


class PyMaxflow:
    def __init__(self, problem: Problem) -> None:
        n = problem.source.size
        if isinstance(problem, GridProblem):
            self.graph = maxflow.GraphFloat(n, n * len(problem.links))
            self.nodes = self.graph.add_grid_nodes(problem.source.shape)
            for offset, weights in problem.links.items():
                structure = np.zeros((3,) * len(offset))
                structure[*np.add(offset, 1)] = 1
                self.graph.add_grid_edges(self.nodes, weights, structure, symmetric=True)
        else:
            tails, heads, weights = problem.edges()
            self.graph = maxflow.GraphFloat(n, len(weights))
            self.nodes = self.graph.add_nodes(n)
            self.graph.add_edges(tails, heads, weights, weights)
        self.graph.add_grid_tedges(self.nodes, problem.source, problem.sink)

    def add_gain(self, gain: float, mark: bool) -> None:
        self.graph.add_grid_tedges(self.nodes, gain, 0)
        if mark:
            self.graph.mark_grid_nodes(self.nodes)

    def solve(self, reuse_trees: bool = False) -> tuple[float, NDArray[np.bool_]]:
        return self.graph.maxflow(reuse_trees), ~self.graph.get_grid_segments(self.nodes)


class ThinMaxflow:
    """It has no calls that take arrays."""

    def __init__(self, problem: Problem) -> None:
        self.nodes = range(problem.source.size)
        tails, heads, weights = problem.edges()
        self.graph = thinmaxflow.GraphDouble(len(self.nodes), len(weights))
        self.graph.add_node(len(self.nodes))
        for tail, head, weight in zip(tails.data, heads.data, weights.data, strict=True):
            self.graph.add_edge(tail, head, weight, weight)
        for costs in zip(self.nodes, problem.source.flat, problem.sink.flat, strict=True):
            self.graph.add_tweights(*costs)

    def add_gain(self, gain: float, mark: bool) -> None:
        for node in self.nodes:
            self.graph.add_tweights(node, gain, 0)
            if mark:
                self.graph.mark_node(node)

    def solve(self, reuse_trees: bool = False) -> tuple[float, NDArray[np.bool_]]:
        value = self.graph.maxflow(reuse_trees)
        return value, ~np.fromiter(map(self.graph.what_segment, self.nodes), bool)


PEERS = (PyMaxflow, ThinMaxflow)


def sweep(peer: type, problem: Problem, reuse_trees: bool) -> Iterator[float]:
    """Yield the cost of the cut at each of `LAMBDAS`."""
    for level, gain in enumerate(np.diff(LAMBDAS, prepend=0) if reuse_trees else LAMBDAS):
        warm = reuse_trees and level > 0
        if not warm:
            solver = peer(problem)
        solver.add_gain(gain, mark=warm)
        yield solver.solve(warm)[0]
