"""Check pyncut.metrics against the published BSDS500 figures, and time it against pyEdgeEval.

    python benchmarks/evaluator.py [DATA] [--peer PYTHON]

DATA (or PYNCUT_DATA) holds bsds500/, with the benchmark's own example in bench/ and the maps and
scores of gPb-owt-ucm in gpb/. PYTHON is an interpreter that has pyEdgeEval, which is kept out of
this environment. The exit status is 1 if a figure is off, or if pyncut is not 20 times faster.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.io import loadmat

from pyncut import datasets, metrics
from pyncut._io import read_image

ALLOWED_ERROR = 0.003
REQUIRED_SPEEDUP = 20

PEER = """
import sys, time
import numpy as np
from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold_multiple_gts as evaluate

job = np.load(sys.argv[1])
thresholds, strength, truths = job["thresholds"], job["strength"], job["truths"]
start = time.perf_counter()
counts = evaluate(thresholds, strength, truths, max_dist=0.0075, apply_thinning=True)
np.savez(sys.argv[1], seconds=time.perf_counter() - start, counts=np.column_stack(counts[:4]))
"""


def read_result(path):
    if path.suffix == ".png":
        return read_image(path) / 255
    variables = loadmat(path)
    return variables["ucm2"] if "ucm2" in variables else list(variables["segs"].flat)


def read_results(folder, samples):
    """Return the names, results and truths of the samples that have a readable result."""
    paths = {path.stem: path for path in folder.iterdir()}
    found = []
    for sample in samples:
        if path := paths.get(sample.name):
            try:
                found.append((sample.name, read_result(path), sample.read_segmentations()))
            except OSError as error:
                print(f"SKIPPED {path.name} in {folder.name}/, which is damaged: {error}")
    return map(list, zip(*found, strict=True))


def agrees(name, ours, published):
    error = np.abs(np.subtract(ours, published)).max()
    print(f"{name:<28}{np.size(ours):4} figures, off by at most {error:.5f}")
    return error <= ALLOWED_ERROR


def check_example(bench, samples, test, kind):
    """Yield whether each file of one of the benchmark's own tests is reproduced."""
    names, results, truths = read_results(bench / kind, samples)
    all_names = sorted(path.stem for path in (bench / kind).iterdir())
    rows = [all_names.index(name) for name in names]

    scores = metrics.boundary_benchmark(results, truths, thresholds=5)
    best = scores.best
    # For each published file: the columns that hold scores, and our figures for them.
    per_image = {"bdry_img": ([2, 3, 4], [astuple(point)[1:] for point in scores.per_image])}
    pooled = {
        "bdry": ([1, 2, 3, 6, 7], [best.recall, best.precision, best.f, scores.ois, scores.ap]),
        "bdry_thr": ([1, 2, 3], np.c_[scores.recall, scores.precision, scores.f]),
    }
    if kind != "png":
        regions = metrics.region_benchmark(results, truths, thresholds=5)
        cover, rand, vi = regions.covering, regions.rand_index, regions.variation_of_information
        per_image["cover_img"] = 2, cover.per_image
        pooled["cover"] = [1, 2, 3], [cover.ods, cover.ois, regions.best_covering]
        pooled["cover_th"] = 1, cover.curve
        pooled["RI_VOI"] = [1, 2, 4, 5], [rand.ods, rand.ois, vi.ods, vi.ois]
        pooled["RI_VOI_thr"] = [1, 2], np.c_[rand.curve, vi.curve]
    if names != all_names:
        print(f"SKIPPED the pooled figures of {test}, which need every photo")
        pooled = {}

    for file, (columns, ours) in (per_image | pooled).items():
        published = np.loadtxt(bench / test / f"eval_{file}.txt")[..., columns]
        yield agrees(
            f"{test}/eval_{file}", ours, published[rows] if file in per_image else published
        )


def check_gpb(gpb, samples):
    names, maps, truths = read_results(gpb / "ucm2", samples)
    rows = [row for row, sample in enumerate(samples) if sample.name in names]
    start = time.perf_counter()
    scores = metrics.boundary_benchmark(maps, truths, n_threads=1)
    middle = time.perf_counter()
    regions = metrics.region_benchmark(maps, truths)
    times = np.diff([start, middle, time.perf_counter()]) / len(maps)

    published = np.loadtxt(gpb / "test_eval/eval_bdry_img.txt")[rows]
    yield agrees("gPb: F per image", [point.f for point in scores.per_image], published[:, 4])
    points = [(point.recall, point.precision) for point in scores.per_image]
    yield agrees("gPb: R, P per image", points, published[:, 2:4])
    published = np.loadtxt(gpb / "test_eval/eval_cover_img.txt")[rows]
    yield agrees("gPb: covering per image", regions.covering.per_image, published[:, 2])
    print("gPb, a photo on one thread: boundaries {:.3f} s, regions {:.3f} s".format(*times))


def race(python, name, strength, truths, n_thresholds):
    """Time both evaluators on one thread, on the same arrays, without reading files or imports."""
    start = time.perf_counter()
    ours = metrics.boundary_scores(strength, truths, thresholds=n_thresholds, n_threads=1)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job.npz")
        np.savez(job, thresholds=ours.thresholds, strength=strength, truths=truths)
        subprocess.run([python, "-c", PEER, job], check=True, stdout=subprocess.DEVNULL)
        with np.load(job) as reply:
            peer = metrics.BoundaryScores(ours.thresholds, reply["counts"][np.newaxis])
            peer_seconds = float(reply["seconds"])
    print(
        f"{name}, {n_thresholds} thresholds: pyncut {seconds:.3f} s (F {ours.ods:.4f}), pyEdgeEval "
        f"{peer_seconds:.1f} s (F {peer.ods:.4f}): {peer_seconds / seconds:.0f} times faster"
    )
    return peer_seconds / seconds >= REQUIRED_SPEEDUP


def race_on_first_photo(python, gpb, sample):
    cells = loadmat(sample.truth_paths[0])["groundTruth"]
    truths = [cell["Boundaries"].item().astype(bool) for cell in cells.flat]
    contours = read_result(gpb / "ucm2" / f"{sample.name}.mat")[2::2, 2::2]
    # The peer takes most of a second for each threshold, so it gets fewer than the usual 99.
    yield race(python, f"gPb map of {sample.name}", contours, truths, 19)
    # Thick contours and few thresholds leave pyncut little to keep from one to the next.
    blurred = ndimage.gaussian_filter(contours, 1.5)
    yield race(python, "the same, blurred", blurred / blurred.max(), truths, 9)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("PYNCUT_DATA"))
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has pyEdgeEval")
    args = parser.parse_args()
    if args.data is None:
        parser.error("name the data folder, or set PYNCUT_DATA")
    root = args.data / "bsds500" if (args.data / "bsds500").is_dir() else args.data
    samples = datasets.bsds500(root, "test")

    passed = []
    for test, kind in (("test_1", "ucm2"), ("test_2", "png"), ("test_4", "segs")):
        passed += check_example(root / "bench", samples, test, kind)
    passed += check_gpb(root / "gpb", samples)
    if args.peer:
        passed += race_on_first_photo(args.peer, root / "gpb", samples[0])
    print(f"{sum(passed)} of {len(passed)} checks passed")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
