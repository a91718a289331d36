"""Time pyncut beside its peers on BSDS500 val photos, and print the table of docs/performance.md.

    python benchmarks/speed.py BSDS500 [--photos N] [--only affinity segment ...]

The eigensolver peers take some minutes a photo. Memory is read from /proc, so on Linux only.
"""

import argparse
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

import pyncut

import peers
from suite.inputs import N_SEGMENTS, N_VECTORS, RADIUS, Photo, pixel_graph, resized

ALLOWED_ERROR = 0.01


class Row(NamedTuple):
    job: str
    value: float
    reference: float
    unit: str = "ms"


def milliseconds(call: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time of some calls, after one that is not counted."""
    call()
    return float(np.median([timed(call)[0] for _ in range(repeats)]))


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return 1000 * (time.perf_counter() - start), result


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def ritz_values(weights: sparse.csr_array, vectors: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the best values in the span of `vectors`, so that no solver is taken at its word."""
    x = vectors.astype(float)
    weighted = weights.sum(axis=1)[:, None] * x
    return linalg.eigvalsh(x.T @ (weighted - weights @ x), x.T @ weighted)


def eigenvectors(photo: Photo) -> Iterator[Row]:
    graph = pixel_graph(photo)
    matrix = graph.tocsr()
    exact = matrix.astype(float)
    truth = ritz_values(exact, pyncut.spectral_embedding(graph, N_VECTORS, tol=1e-7).vectors)

    def error(values: NDArray[np.float64]) -> float:
        return float(np.abs(values[1:] / truth[1:] - 1).max())

    fastest = np.inf
    for name, (solve, tolerances) in peers.eigensolvers(matrix).items():
        for tol in tolerances:
            took, vectors = timed(partial(solve, tol))
            off = error(ritz_values(exact, vectors))
            log(f"  {name}, tol {tol:g}: {took:.0f} ms, off by {off:.2%}")
            if off <= ALLOWED_ERROR:
                fastest = min(fastest, took)
            if took >= fastest:  # A tighter tolerance would only take longer.
                break

    for job, given, solver in [
        ("Eigenvectors of a `GridGraph`", graph, "auto"),
        ("The same graph as a CSR matrix", matrix, "auto"),
        ('The CSR matrix with `solver="lanczos"`', matrix, "lanczos"),
    ]:
        solve = partial(pyncut.spectral_embedding, given, N_VECTORS, solver=solver)
        result = solve()
        off = max(error(result.values), error(ritz_values(exact, result.vectors)))
        log(f"  {job}: {result.n_products} products, off by {off:.2%}")
        if off > ALLOWED_ERROR:
            raise AssertionError("pyncut missed its tolerance")
        yield Row(job, milliseconds(solve, 3), fastest)


def affinity(photo: Photo) -> Iterator[Row]:
    contours = pyncut.detect_contours(photo, method="energy")
    ours = partial(pyncut.intervening_contour_affinity, contours, radius=RADIUS)
    matrix = partial(peers.numpy_affinity, contours, RADIUS)
    stencil = partial(peers.numpy_stencil, contours, RADIUS)
    found, expected = ours().tocsr(), matrix().sorted_indices()
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, rtol=1e-4)
    took = milliseconds(ours, 21)
    yield Row("The affinity; NumPy, as a CSR matrix", took, milliseconds(matrix))
    yield Row("The affinity; NumPy, as bare diagonals", took, milliseconds(stencil))


def segment(photo: Photo) -> Iterator[Row]:
    yield Row(
        "`segment(photo, 8)`; `slic` and `cut_normalized`",
        milliseconds(partial(pyncut.segment, photo, N_SEGMENTS)),
        milliseconds(partial(peers.superpixel_cut, photo), 3),
    )


def hierarchy(photo: Photo) -> Iterator[Row]:
    yield Row(
        "`segment_hierarchy`; `felzenszwalb`",
        milliseconds(partial(pyncut.segment_hierarchy, photo)),
        milliseconds(partial(peers.felzenszwalb, photo)),
    )


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def cost_of_solving(photo: Photo) -> tuple[float, float]:
    """Return the time, and the memory of the graph and the solve together."""
    graph = pixel_graph(photo)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = megabytes("VmRSS") - graph.weights.nbytes / 1e6
    took = milliseconds(partial(pyncut.spectral_embedding, graph, N_VECTORS), 3)
    return took, megabytes("VmHWM") - before


def cost_of_segmenting(photo: Photo) -> tuple[float, float]:
    """Return the time, and the memory of the whole process."""
    return milliseconds(partial(pyncut.segment, photo, N_SEGMENTS), 3), megabytes("VmHWM")


def growth(photo: Photo) -> Iterator[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for job, cost, size in [
            ("Eigenvectors, ten times the pixels", cost_of_solving, "10x"),
            ("`segment`, 12 megapixels", cost_of_segmenting, "12 MP"),
        ]:
            large, small = fresh.map(cost, [resized(photo, size), photo])
            yield Row(f"{job}: time", large[0], small[0])
            yield Row(f"{job}: memory", large[1], small[1], "MB")


TRIALS = {each.__name__: each for each in (eigenvectors, affinity, segment, hierarchy, growth)}


def print_table(name: str, rows: dict[str, list[Row]]) -> None:
    grows = name == "growth"
    print(
        "\n| Job | Large | BSDS size | Growth | Range |"
        if grows
        else "\n| Job; peer | pyncut | Peer | Times faster | Range |"
    )
    print("|---|--:|--:|--:|--:|")
    for job, each in rows.items():
        pairs = np.array([(row.value, row.reference) for row in each])
        value, reference = pairs.mean(axis=0)
        ratio, *ratios = [a / b if grows else b / a for a, b in [(value, reference), *pairs]]
        cells = [f"{x:,.{int(x < 100)}f} {each[0].unit}" for x in (value, reference)]
        cells += [f"{ratio:.1f}", f"{min(ratios):.1f} to {max(ratios):.1f}"]
        print(f"| {job} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="BSDS500")
    parser.add_argument("--photos", type=int, default=5, help="spread evenly over val")
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    args = parser.parse_args()

    samples = pyncut.datasets.bsds500(args.data, "val")
    tables = defaultdict(lambda: defaultdict(list))
    for sample in samples[:: len(samples) // args.photos][: args.photos]:
        log(f"Photo {sample.name}")
        for name in args.only:
            for row in TRIALS[name](sample.read_image()):
                tables["growth" if name == "growth" else "peers"][row.job].append(row)
    for name, rows in tables.items():
        print_table(name, rows)


if __name__ == "__main__":
    main()
