"""``pyncut evaluate``: score a method, or stored results, on a data set."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyncut import datasets, metrics
from pyncut._io import write_png
from pyncut.cli import _options, _report
from pyncut.cli._evaluate_objects import evaluate_objects
from pyncut.cli._sources import Source, find_results, run_method
from pyncut.cli._truth import describe_truth

if TYPE_CHECKING:
    from pyncut.metrics import BoundaryScores, RegionScores

_METHODS = ("hierarchy", "contours", "energy", "segment", "proposals")
_N_THRESHOLDS = 99


def add_parser(subparsers: _options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score contours, segments or object proposals against what people drew",
        description="Score a method or stored results. On BSDS500 or a folder of label images, "
        "prints the boundary and region scores and writes precision_recall.png. On VOC, MSRC or "
        "COCO, prints the overlap and recall of object proposals.",
    )
    add, count = parser.add_argument, _options.count
    add(
        "data",
        type=Path,
        metavar="DATA",
        help="BSDS500, a folder with images/ and truth/, VOC, MSRC, or a COCO file or folder",
    )
    add("--split", metavar="NAME", help="default: test, or for objects val, if there is one")
    source = parser.add_mutually_exclusive_group().add_argument
    source(
        "--results",
        type=Path,
        metavar="PATH",
        help="score a folder of NAME.hierarchy.png, NAME.contours.png, NAME.labels.png, "
        "NAME.mat (ucm2 or segs) or NAME.png (a soft map, white on black); for objects, "
        "a folder of NAME.masks.npz, or a COCO file",
    )
    source(
        "--method",
        choices=_METHODS,
        help="what to run on each photo (default: hierarchy, or for objects proposals)",
    )
    _options.add_model(parser)
    subset = parser.add_mutually_exclusive_group().add_argument
    subset("--first", type=count, metavar="N", help="score only the first N photos")
    subset("--last", type=count, metavar="N", help="score only the last N photos")
    add("-o", "--output", type=Path, default=Path(), metavar="FOLDER", help="default: this one")
    _options.add_threads(parser)

    add = parser.add_argument_group("contours and segments").add_argument
    add("-k", nargs="+", type=count, default=[], help="numbers of segments, scored as levels")
    add("--thresholds", type=count, metavar="N", help="default: 99, 0.01 to 0.99")
    add("--tolerance", type=float, metavar="PIXELS", help="default: 0.0075 of the diagonal")
    add("--no-thin", dest="thin", action="store_false", help="match boundaries without thinning")

    add = parser.add_argument_group("objects").add_argument
    add("--ranker", type=Path, metavar="FILE", help="a ranker from 'pyncut train ranker'")
    add("--images", type=Path, metavar="FOLDER", help="a COCO file's photos, if they are not found")
    add("--plot", action="store_true", help="write recall.png; needs matplotlib")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if not _is_about_objects(args):
        return _evaluate_segments(args)
    others = {
        f"--method {args.method}": args.method not in (None, "proposals"),
        "-k": args.k,
        "--model": args.model,
        "--thresholds": args.thresholds,
        "--tolerance": args.tolerance is not None,
        "--no-thin": not args.thin,
    }
    if given := [flag for flag, is_given in others.items() if is_given]:
        raise ValueError(f"{given[0]} is for contours and segments, not for scoring objects")
    return evaluate_objects(args)


def _is_about_objects(args: argparse.Namespace) -> bool:
    """Go by the options, or else by the data, in which label images win over a COCO file."""
    if args.method == "proposals" or args.ranker or args.images or args.data.is_file():
        return True
    try:
        datasets.load(args.data, _segments_split(args))
    except (FileNotFoundError, ValueError):
        return args.data.is_dir() and datasets.object_format(args.data) is not None
    return False


def _segments_split(args: argparse.Namespace) -> str | None:
    split: str | None = args.split
    return split or ("test" if "test" in datasets.splits(args.data) else None)


def _evaluate_segments(args: argparse.Namespace) -> int:
    from pyncut._curves import precision_recall

    split = _segments_split(args)
    everything = datasets.load(args.data, split)
    samples = _report.subset(everything, args)
    sources = _sources(args, samples, split)
    chart = _report.chart_path(args.output, "precision_recall.png")

    title = _report.data_title(args, split)
    curves = {}
    for source in sources:
        boundaries, regions, n_truths = _score(source, args)
        curves[f"{source.name}, {boundaries.n_images} photos"] = boundaries
        counts = (boundaries.n_images, len(samples), len(everything))
        _report.print_heading(f"{source.name} on {title}", *counts, args.results)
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
        return find_results(_report.results_path(args, split), samples)
    method = args.method or "hierarchy"
    if args.k and method not in ("hierarchy", "segment"):
        raise ValueError(f"-k needs --method segment or hierarchy, as {method} gives no segments")
    model = _options.detector(args) if args.model else None
    return [run_method(method, samples, sorted(set(args.k)), model, args.threads)]


def _score(
    source: Source, args: argparse.Namespace
) -> tuple[BoundaryScores, RegionScores | None, list[int]]:
    thresholds = args.thresholds or _N_THRESHOLDS
    regions, n_truths = [], []

    def score(sample: datasets.Sample) -> BoundaryScores:
        prediction, truths = source.predict(sample), sample.read_segmentations()
        n_truths.append(len(truths))
        scores = metrics.boundary_scores(
            prediction,
            truths,
            thresholds=thresholds,
            tolerance=args.tolerance,
            thin=args.thin,
            n_threads=args.threads,
        )
        if not (isinstance(prediction, np.ndarray) and prediction.dtype.kind == "f"):
            regions.append(metrics.region_scores(prediction, truths, thresholds=thresholds))
        return scores

    boundaries = _report.score_photos(source.samples, score)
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
