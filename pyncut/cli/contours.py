"""``pyncut contours``: the contour map of each image, and its region hierarchy."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import pyncut
from pyncut._folders import run_on_images
from pyncut._io import write_map
from pyncut.cli import _options


def add_parser(subparsers: _options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "contours",
        help="find the contours and the region hierarchy of images",
        description="Find contours. Writes NAME.contours.png (thin contours) and "
        "NAME.hierarchy.png (closed ones: any threshold gives regions), as 16-bit grey in which "
        "65535 stands for 1.",
    )
    _options.add_files(parser)
    _options.add_detector(parser, "--method")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    detector = _options.detector(args) or "learned"

    def process(image: NDArray[Any], paths: Sequence[Path], source: str, _: Path) -> None:
        contours = pyncut.detect_contours(image, method=detector, n_threads=args.threads)
        write_map(paths[0], contours, source)
        hierarchy = pyncut.segment_hierarchy(image, contours=detector, n_threads=args.threads)
        write_map(paths[1], hierarchy.contours, source)

    endings = (".contours.png", ".hierarchy.png")
    return run_on_images(args.inputs, args.output, endings, process, demo=args.demo)
