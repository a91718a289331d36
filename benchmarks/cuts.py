"""Time minimum cuts beside PyMaxflow and thinmaxflow, and print the table of docs/performance.md.

    python benchmarks/cuts.py BSDS500 [--photos N] [--only sweeps grids ...]

The peers' sweeps take about a minute a photo. Memory is read from /proc, so on Linux only.
"""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from numpy.testing import assert_allclose
from numpy.typing import NDArray

import pyncut

from cut_peers import PEERS, Problem, PyMaxflow, sweep
from suite import cut_problems
from suite.cut_problems import LAMBDAS
from suite.inputs import Photo
from trials import Row, log, megabytes, milliseconds, reset_peak_memory, run_trials, timed

METHODS = ("learned", "energy")
RNG = np.random.default_rng(0)
CLICKS = zip(itertools.cycle(METHODS), itertools.cycle(cut_problems.FRAMES))


def our_cut(problem: Problem) -> pyncut.Cut:
    return pyncut.min_cut(problem.graph(), problem.source, problem.sink)


def peer_cut(peer: type, problem: Problem) -> float:
    return peer(problem).solve()[0]


def cost_of(problem: Problem, foreground: NDArray[np.bool_], gain: float) -> float:
    tails, heads, weights = problem.edges()
    links = weights[foreground.flat[tails] != foreground.flat[heads]].sum()
    return links + np.where(foreground, problem.sink, problem.source + gain).sum()


def sweeps(photo: Photo) -> Iterator[Row]:
    problem = cut_problems.click(photo, *next(CLICKS), RNG)

    def solve(lambdas: NDArray[np.float64] | None) -> pyncut.NestedCuts:
        source, sink = problem.source, problem.sink
        return pyncut.parametric_min_cut(problem.graph(), source, sink, lambdas=lambdas)

    fastest = np.inf
    for reuse_trees, peer in itertools.product((False, True), PEERS):
        start, found = time.perf_counter(), []
        for value in sweep(peer, problem, reuse_trees):
            found.append(value)
            if (took := 1000 * (time.perf_counter() - start)) > fastest:
                break
        else:
            fastest, values = took, found
        log(f"  {peer.__name__}, {reuse_trees=}: {len(found)} levels in {took:.0f} ms")

    for job, lambdas in [("A sweep of 20 levels", LAMBDAS), ("Every breakpoint; 20 levels", None)]:
        cuts = solve(lambdas)
        assert_allclose([cost_of(problem, cuts.at(x), x) for x in LAMBDAS], values, rtol=1e-7)
        log(f"  {job}: {cuts}")
        yield Row(job, milliseconds(partial(solve, lambdas), 3), fastest)


def race(job: str, problem: Problem, repeats: int = 7, peers: tuple[type, ...] = PEERS) -> Row:
    trials = {peer: timed(partial(peer_cut, peer, problem)) for peer in peers}
    assert_allclose([value for _, value in trials.values()], our_cut(problem).value, rtol=1e-10)
    log(f"  {job}: " + ", ".join(f"{p.__name__} {took:.1f} ms" for p, (took, _) in trials.items()))
    best = partial(peer_cut, min(trials, key=trials.get), problem)
    return Row(job, milliseconds(partial(our_cut, problem), repeats), milliseconds(best, repeats))


def grids(photo: Photo) -> Iterator[Row]:
    for n, method in itertools.product((4, 8), METHODS):
        yield race(f"One cut, {n} neighbours", cut_problems.colours(photo, method, n))


def volumes(_: Photo) -> Iterator[Row]:
    # thinmaxflow takes longer to add these links one by one than PyMaxflow takes for it all.
    yield race("One cut, 128 x 128 x 128", cut_problems.blobs(128, RNG), 3, (PyMaxflow,))


def irregular(photo: Photo) -> Iterator[Row]:
    for job, problem in [
        *(("superpixels", cut_problems.superpixels(photo, method)) for method in METHODS),
        ("nearest neighbours", cut_problems.nearest_neighbours(photo, RNG)),
    ]:
        yield race(f"One cut, {job}, from a list of links", problem, 15)
        stored = cut_problems.MatrixProblem(problem.graph().tocsr(), problem.source, problem.sink)
        yield race(f"One cut, {job}, from a CSR matrix", stored, 15)


def peak_memory(solve: partial, problem: Problem) -> float:
    reset_peak_memory()
    before = megabytes("VmRSS")
    solve(problem)
    return megabytes("VmHWM") - before


def memory(photo: Photo) -> Iterator[Row]:
    solvers = [partial(our_cut), partial(peer_cut, PyMaxflow)]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for job, problem in [
            ("4 neighbours", cut_problems.colours(np.tile(photo, (3, 3, 1)), "energy", 4)),
            ("128 x 128 x 128", cut_problems.blobs(128, RNG)),
        ]:
            yield Row(f"Peak memory, {job}", *fresh.map(peak_memory, solvers, [problem] * 2), "MB")


TRIALS = {each.__name__: each for each in (sweeps, grids, volumes, irregular, memory)}

if __name__ == "__main__":
    run_trials(TRIALS, __doc__)
