"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TypeAlias

import pyncut
from pyncut.contours.detect import Method

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def count(text: str) -> int:
    """Parse a whole number from 1 up."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, got {text!r}")
    return int(text)


def add_files(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `run_on_images`: ``inputs``, ``output`` and ``demo``."""
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="INPUT", help="image files, or folders of them")
    add("-o", "--output", required=True, type=Path, metavar="FOLDER", help="where results go")
    add("--demo", action="store_true", help="use a sample photo, named demo")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=count, metavar="N", help="default: all that are allowed")


def add_detector(parser: argparse.ArgumentParser, flag: str) -> None:
    """Add the choice of a contour detector, by name under `flag` or by ``--model``."""
    add = parser.add_argument
    add(flag, dest="method", choices=("learned", "energy"), help="detector (default: learned)")
    add_model(parser)


def add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, metavar="FILE", help="a detector from 'pyncut train contours'")


def detector(args: argparse.Namespace) -> Method | None:
    """Return what the options of `add_detector` chose, or None for the default."""
    method: Method | None = args.method
    if args.model is None:
        return method
    if method == "energy":
        raise ValueError("--model is a learned detector, and cannot be combined with 'energy'")
    return pyncut.ContourModel.load(args.model)
