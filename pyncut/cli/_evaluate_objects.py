"""``pyncut evaluate`` on a data set of objects."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import datasets, metrics, plot
from pyncut._io import write_png
from pyncut.cli import _report
from pyncut.cli._proposal_sources import ProposalSource, find_proposals, run_proposals


def evaluate_objects(args: argparse.Namespace) -> int:
    if args.plot and find_spec("matplotlib") is None:
        raise ImportError("--plot needs matplotlib: pip install matplotlib")
    split = args.split or _default_split(datasets.object_splits(args.data))
    everything = datasets.load_objects(args.data, split, images=args.images)
    samples = _report.subset(everything, args)
    if args.results is None:
        sources = [run_proposals(samples, args.ranker, args.threads)]
    elif args.ranker is None:
        sources = find_proposals(_report.results_path(args, split), samples, everything)
    else:
        raise ValueError("--ranker belongs to --method proposals, not to stored --results")
    chart = _report.chart_path(args.output, "recall.png") if args.plot else None

    title = _report.data_title(args, split)
    curves = {}
    for source in sources:
        each = _report.score_photos(source.samples, partial(_score, source, args.threads))
        scores = metrics.ProposalScores.pool(each)
        if not scores.n_objects:
            raise ValueError(f"there are no objects in the truth of these {len(each)} photos")
        curves[source.name] = scores
        counts = (scores.n_images, len(samples), len(everything))
        _report.print_heading(f"{source.name} on {title}", *counts, args.results)
        print(f"Truth: {scores.n_objects} object{'s' * (scores.n_objects > 1)}")
        if source.note:
            print(source.note)
        print(f"\n{scores.table()}\n", flush=True)

    if chart:
        write_png(chart, _recall_chart(curves, title))
        print(f"Wrote {chart}")
    return 0


def _default_split(names: list[str]) -> str | None:
    """Choose val over test, whose truth VOC 2012 and COCO do not publish."""
    if len(names) < 2:
        return None
    return next(
        (name for start in ("val", "test") for name in names if name.startswith(start)), None
    )


def _score(
    source: ProposalSource, n_threads: int | None, sample: datasets.ObjectSample
) -> metrics.ProposalScores:
    truth = sample.read_truth()
    proposals = source.predict(sample, truth.objects.shape)
    return metrics.proposal_scores(proposals, truth, n_threads=n_threads)


def _recall_chart(curves: Mapping[str, metrics.ProposalScores], title: str) -> NDArray[Any]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    kinds = [False, True] if all(each.masks for each in curves.values()) else [True]
    figure = Figure(figsize=(5.5 * len(kinds), 4.5), dpi=120, layout="constrained")
    figure.suptitle(title, parse_math=False)
    for index, boxes in enumerate(kinds, start=1):
        plot.recall(curves, figure.add_subplot(1, len(kinds), index), boxes=boxes)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]
