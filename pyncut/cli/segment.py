"""``pyncut segment``: the labels of each image, and a picture of them."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import pyncut
from pyncut._draw import overlay
from pyncut._folders import run_on_images
from pyncut._io import write_labels, write_png
from pyncut._scribble_files import read_scribbles
from pyncut.cli import _options


def add_parser(subparsers: _options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "segment",
        help="divide images into segments",
        description="Divide images into segments by normalized cuts, or as scribbles say. "
        "Writes NAME.labels.png (each pixel's segment number, from 1) and NAME.overlay.png (to "
        "look at).",
    )
    _options.add_files(parser)
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "-k",
        "--segments",
        type=_options.count,
        metavar="K",
        help="the number of segments (default: chosen for each image)",
    )
    goal.add_argument(
        "--seeds",
        type=Path,
        metavar="FILE",
        help="scribbles of the image's size, whose labels are spread over it: a grey or palette "
        "label image, or coloured strokes on a transparent, black or white ground",
    )
    _options.add_detector(parser, "--contours")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    detector = _options.detector(args)
    seeds = None if args.seeds is None else read_scribbles(args.seeds)

    def process(image: NDArray[Any], paths: Sequence[Path], source: str, _: Path) -> None:
        if args.seeds and any(path.exists() and path.samefile(args.seeds) for path in paths):
            raise ValueError(f"the result would replace the seeds {args.seeds}; choose another -o")
        labels = pyncut.segment(
            image, args.segments, seeds=seeds, contours=detector, n_threads=args.threads
        )
        write_labels(paths[0], labels, source)
        write_png(paths[1], overlay(image, labels), source)

    endings = (".labels.png", ".overlay.png")
    return run_on_images(args.inputs, args.output, endings, process, demo=args.demo)
