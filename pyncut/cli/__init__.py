"""The ``pyncut`` command.

Each subcommand is a module whose ``add_parser(subparsers)`` sets ``run(args) -> int`` as a default.
All are imported at start-up, so they import anything heavy inside ``run``.
"""

from __future__ import annotations

import argparse
import logging
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from PIL import Image

from pyncut._folders import report
from pyncut.cli import contours, evaluate, propose, segment, train

_COMMANDS = (segment, contours, propose, evaluate, train)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line on `argv` (by default the process's own), and return the exit status."""
    # tifffile logs what it finds wrong with a file before it raises the error that we report.
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    Image.MAX_IMAGE_PIXELS = None  # Phones take more. What cannot fit in memory is still refused.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report("warning", message)
            args = _make_parser().parse_args(argv)
            return int(args.run(args))
    except SystemExit as stop:  # argparse leaves this way, also after --help.
        return int(stop.code or 0)
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        report("error", error)
        return 1
    except KeyboardInterrupt:
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        report("error", f"{message}; see '{self.prog} --help'")
        self.exit(2)


class _PrintVersion(argparse.Action):
    """Looks the version up only when asked, which keeps every other start quick."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("pyncut", version("pyncut"))
        parser.exit()


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pyncut", description="Find contours, segments and objects.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(subparsers)
    return parser
