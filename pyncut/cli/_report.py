"""What the two benchmarks of ``pyncut evaluate`` print and write alike."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pyncut._folders import make_folder
from pyncut._io import is_own_png
from pyncut.datasets import ObjectSample, Sample

AnySample = TypeVar("AnySample", Sample, ObjectSample)
Scores = TypeVar("Scores")


def subset(samples: list[AnySample], args: argparse.Namespace) -> list[AnySample]:
    """Return the photos that ``--first`` or ``--last`` chose."""
    return samples[-args.last :] if args.last else samples[: args.first]


def results_path(args: argparse.Namespace, split: str | None) -> Path:
    """Return ``--results``, or its folder for the split if it has one."""
    results: Path = args.results
    return results / split if split is not None and (results / split).is_dir() else results


def chart_path(output: Path, name: str) -> Path:
    """Make sure, before the work begins, that a chart can be written and replaces only our own."""
    make_folder(output)
    chart = output / name
    if chart.exists() and not is_own_png(chart):
        raise FileExistsError(f"{chart} is not pyncut's, and would be replaced; choose another -o")
    return chart


def data_title(args: argparse.Namespace, split: str | None) -> str:
    name: str = args.data.resolve().name
    return name + (f", {split}" if split else "")


def print_heading(heading: str, n_scored: int, n_chosen: int, n_all: int, results: Path) -> None:
    print(f"{heading}: {n_scored} of {n_all} photos")
    if n_missing := n_chosen - n_scored:
        print(f"Partial: {n_missing} photos have no such result in {results}")


def score_photos(
    samples: Sequence[AnySample], score: Callable[[AnySample], Scores]
) -> list[Scores]:
    """Score each photo under a progress bar, and name it in any error."""
    from tqdm import tqdm

    scores = []
    with tqdm(samples, unit="photo", disable=None, leave=False) as bar:
        for sample in bar:
            try:
                scores.append(score(sample))
            except (TypeError, ValueError) as error:
                raise ValueError(f"photo {sample.name}: {error}") from error
    return scores
