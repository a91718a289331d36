"""``pyncut evaluate``: score a method, or stored results, on a data set."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyncut import datasets, metrics
from pyncut._folders import make_folder
from pyncut._io import is_own_png, write_png
from pyncut.cli import _options
from pyncut.cli._sources import Source, find_results, run_method
from pyncut.cli._truth import describe_truth

if TYPE_CHECKING:
    from pyncut.metrics import BoundaryScores, RegionScores

_METHODS = ("hierarchy", "contours", "energy", "segment")


def add_parser(subparsers: _options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score contours and segments against those that people drew",
        description="Run the BSDS500 benchmark on a method or on stored results. Prints the "
        "boundary and region scores, and writes precision_recall.png.",
    )
    add, count = parser.add_argument, _options.count
    add("data", type=Path, metavar="DATA", help="BSDS500, or a folder with images/ and truth/")
    add("--split", metavar="NAME", help="default: test, if the data set has it")
    source = parser.add_mutually_exclusive_group().add_argument
    source(
        "--results",
        type=Path,
        metavar="FOLDER",
        help="score stored results: NAME.hierarchy.png, NAME.contours.png, NAME.labels.png, "
        "NAME.mat (ucm2 or segs) or NAME.png (a soft map, white on black)",
    )
    source("--method", choices=_METHODS, help="what to run on each photo (default: hierarchy)")
    add("-k", nargs="+", type=count, default=[], help="numbers of segments, scored as levels")
    _options.add_model(parser)
    subset = parser.add_mutually_exclusive_group().add_argument
    subset("--first", type=count, metavar="N", help="score only the first N photos")
    subset("--last", type=count, metavar="N", help="score only the last N photos")
    add("--thresholds", type=count, default=99, metavar="N", help="default: 99, 0.01 to 0.99")
    add("--tolerance", type=float, metavar="PIXELS", help="default: 0.0075 of the diagonal")
    add("--no-thin", dest="thin", action="store_false", help="match boundaries without thinning")
    add("-o", "--output", type=Path, default=Path(), metavar="FOLDER", help="default: this one")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from pyncut._curves import precision_recall

    split = args.split or ("test" if "test" in datasets.splits(args.data) else None)
    everything = datasets.load(args.data, split)
    samples = everything[-args.last :] if args.last else everything[: args.first]
    sources = _sources(args, samples, split)
    make_folder(args.output)
    chart = args.output / "precision_recall.png"
    if chart.exists() and not is_own_png(chart):
        raise FileExistsError(f"{chart} is not pyncut's, and would be replaced; choose another -o")

    title = args.data.resolve().name + (f", {split}" if split else "")
    curves = {}
    for source in sources:
        boundaries, regions, n_truths = _score(source, args)
        curves[f"{source.name}, {boundaries.n_images} photos"] = boundaries
        print(f"{source.name} on {title}: {boundaries.n_images} of {len(everything)} photos")
        if n_missing := len(samples) - len(source.samples):
            print(f"Partial: {n_missing} photos have no such result in {args.results}")
        print(describe_truth(source.samples, n_truths))
        if source.note:
            print(source.note)
        print(f"\n{_table(boundaries, regions, source.counts)}\n", flush=True)

    write_png(chart, precision_recall(curves, title))
    print(f"Wrote {chart}")
    return 0


def _sources(
    args: argparse.Namespace, samples: Sequence[datasets.Sample], split: str | None
) -> list[Source]:
    if args.results is not None:
        if args.k or args.model:
            raise ValueError("-k and --model belong to --method, not to stored --results")
        has_splits = split is not None and (args.results / split).is_dir()
        return find_results(args.results / split if has_splits else args.results, samples)
    method = args.method or "hierarchy"
    if args.k and method not in ("hierarchy", "segment"):
        raise ValueError(f"-k needs --method segment or hierarchy, as {method} gives no segments")
    model = _options.detector(args) if args.model else None
    return [run_method(method, samples, sorted(set(args.k)), model, args.threads)]


def _score(
    source: Source, args: argparse.Namespace
) -> tuple[BoundaryScores, RegionScores | None, list[int]]:
    from tqdm import tqdm

    boundaries, regions, n_truths = [], [], []
    with tqdm(source.samples, unit="photo", disable=None, leave=False) as bar:
        for sample in bar:
            try:
                prediction, truths = source.predict(sample), sample.read_segmentations()
                n_truths.append(len(truths))
                scores = metrics.boundary_scores(
                    prediction,
                    truths,
                    thresholds=args.thresholds,
                    tolerance=args.tolerance,
                    thin=args.thin,
                    n_threads=args.threads,
                )
                boundaries.append(scores)
                if not (isinstance(prediction, np.ndarray) and prediction.dtype.kind == "f"):
                    regions.append(
                        metrics.region_scores(prediction, truths, thresholds=args.thresholds)
                    )
            except (TypeError, ValueError) as error:
                raise ValueError(f"photo {sample.name}: {error}") from error
    pooled = metrics.RegionScores.pool(regions) if regions else None
    return metrics.BoundaryScores.pool(boundaries), pooled, n_truths


def _table(boundaries: BoundaryScores, regions: RegionScores | None, counts: Sequence[int]) -> str:
    is_curve = len(boundaries.thresholds) > 1

    def row(name: str, ods: float, ois: float, level: float, note: str = "") -> str:
        if counts:
            level = float(np.interp(level, boundaries.thresholds, counts))
        where = f"{level:.3g}" if is_curve or counts else "-"
        return f"{name:<12}{ods:8.4f}{ois:8.4f}{where:>8}   {note}".rstrip()

    best = boundaries.best
    note = f"precision {best.precision:.4f}, recall {best.recall:.4f}"
    note += f", AP {boundaries.ap:.4f}" if is_curve else ""
    lines = [
        f"{'':<12}{'ODS':>8}{'OIS':>8}{'k' if counts else 'level':>8}",
        row("Boundary F", best.f, boundaries.ois, best.threshold, note),
    ]
    if regions is not None:
        for name, measure, note in (
            ("Covering", regions.covering, f"best {regions.best_covering:.4f}"),
            ("PRI", regions.rand_index, ""),
            ("VI", regions.variation_of_information, "in bits; lower is better"),
        ):
            lines.append(row(name, measure.ods, measure.ois, measure.threshold, note))
    return "\n".join(lines)
