"""Time `normalized_cut` beside scikit-learn on graphs that are not photos.

scikit-learn runs each of its eigensolvers, and each of its ways to assign labels, in a child
process that is stopped at a time cap. Its time is that of the fastest pair with a sound answer: as
many classes as were asked for, and an Ncut within a quarter of its own best. Its Ncut is the best
of all the pairs that finished. It needs benchmarks/requirements.txt.
"""

import argparse
import itertools
import multiprocessing
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyamg  # noqa: F401  (so that no child pays for the import)
from scipy import sparse
from sklearn.cluster import k_means
from sklearn.cluster._spectral import cluster_qr, discretize
from sklearn.manifold import spectral_embedding
from sklearn.neighbors import kneighbors_graph

import pyncut

from suite.graph_problems import KINDS, points
from trials import log, timed

SOLVERS = ("amg", "lobpcg", "arpack")
SOUND = 1.25


class Answer(NamedTuple):
    method: str
    milliseconds: float
    ncut: float


def ncut_of(graph: sparse.csr_array, labels: np.ndarray, n_clusters: int) -> float:
    """Return infinity if a class is empty."""
    if len(np.unique(labels)) != n_clusters:
        return np.inf
    own = np.repeat(labels, np.diff(graph.indptr))
    cuts = np.bincount(own, graph.data * (own != labels[graph.indices]))
    return float((cuts / np.bincount(own, graph.data)).sum())


def quickest(call: Callable[[], Any]) -> tuple[float, Any]:
    """Time a call; a short one three times, since its first run is mostly warming up."""
    first, result = timed(call)
    return min([first, *(timed(call)[0] for _ in range(2 * (first < 150)))]), result


def run_peer(graph: sparse.csr_array, count: int, solver: str, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    options = {"eigen_solver": solver, "drop_first": False, "random_state": 0}
    solving, vectors = quickest(lambda: spectral_embedding(graph, n_components=count, **options))
    for name, assign in {
        "cluster_qr": lambda: cluster_qr(vectors),
        "discretize": lambda: discretize(vectors, random_state=0),
        "kmeans": lambda: k_means(vectors, count, random_state=0, n_init=10)[1],
    }.items():
        assigning, labels = quickest(assign)
        pipe.send(Answer(f"{solver}, {name}", solving + assigning, ncut_of(graph, labels, count)))


def peer_answers(graph: sparse.csr_array, count: int, solver: str, cap: float) -> list[Answer]:
    """Return the answers that one eigensolver gives within `cap` seconds."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=run_peer, args=(graph, count, solver, theirs)
    )
    child.start()
    child.join(cap)
    child.kill()
    child.join()
    answers = []
    while ours.poll():
        answers.append(ours.recv())
    log(f"  {solver}: " + "; ".join(f"{a.milliseconds:,.0f} ms, {a.ncut:.5g}" for a in answers))
    return answers


def load(kind: str, n: int, count: int, cache: Path | None) -> sparse.csr_array:
    if cache is None:
        return KINDS[kind](n, count)
    if not (file := cache / f"{kind}-{n}-{count}.npz").exists():
        cache.mkdir(parents=True, exist_ok=True)
        sparse.save_npz(file, KINDS[kind](n, count), compressed=False)
    return sparse.load_npz(file)


def compare(graph: sparse.csr_array, count: int, solvers: list[str], cap: float) -> list[str]:
    time, cut = quickest(lambda: pyncut.normalized_cut(graph, count))
    ncut = ncut_of(graph, cut.labels, count)
    answers = [each for solver in solvers for each in peer_answers(graph, count, solver, cap)]
    best = min((each.ncut for each in answers), default=np.inf)
    if best == np.inf:
        limit = 1000 * cap
        return [
            f"{time:,.1f}",
            f"over {limit:,.0f}",
            "",
            f"over {limit / time:.1f}",
            f"{ncut:.5g}",
            "",
        ]
    sound = [each for each in answers if each.ncut <= SOUND * best]
    peer = min(sound, key=lambda each: each.milliseconds)
    times = [f"{time:,.1f}", f"{peer.milliseconds:,.1f}"]
    return [*times, peer.method, f"{peer.milliseconds / time:.1f}", f"{ncut:.5g}", f"{best:.5g}"]


def compare_neighbours() -> None:
    print("| Rows | Dimensions | pyncut, ms | Peer, ms | Ratio |\n|--:|--:|--:|--:|--:|")
    for n, dims in [(1_000_000, 2), (50_000, 50), (10_000, 384)]:
        rows = points(n, dims, 8)
        time, _ = timed(partial(pyncut.feature_affinity, rows))
        peer, _ = timed(partial(kneighbors_graph, rows, 10, mode="distance", n_jobs=-1))
        print(f"| {n:,} | {dims} | {time:,.0f} | {peer:,.0f} | {peer / time:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--nodes", nargs="+", type=int, default=[10**3, 10**4, 10**5, 10**6])
    parser.add_argument("--clusters", nargs="+", type=int, default=[2, 8, 50])
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=list(SOLVERS))
    parser.add_argument("--cap", type=float, default=60, help="seconds for each eigensolver")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the graphs between runs")
    parser.add_argument("--neighbours", action="store_true", help="time feature_affinity instead")
    args = parser.parse_args()
    if args.neighbours:
        return compare_neighbours()

    pyncut.normalized_cut(KINDS["mesh"](1000, 2), 2)  # The first call imports LAPACK.
    print(
        "| Graph | Nodes | Clusters | pyncut, ms | Peer, ms | Peer | Ratio | Ncut | Peer's best |"
    )
    print("|---|--:|--:|--:|--:|---|--:|--:|--:|")
    for kind, n, count in itertools.product(args.kinds, args.nodes, args.clusters):
        cells = compare(load(kind, n, count, args.cache), count, args.solvers, args.cap)
        print(f"| {kind} | {n:,} | {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
