"""``pyncut propose``: ranked object masks for each image, and a sheet of the best."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import pyncut
from pyncut._folders import is_result, run_on_images
from pyncut._io import PathLike, write_png
from pyncut._sheet import contact_sheet
from pyncut.cli import _options
from pyncut.masks.coco import is_own_coco, read_coco

_ENDINGS = (".sheet.png", ".masks.npz", ".coco.json")


def add_parser(subparsers: _options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "propose",
        help="find masks that may be objects",
        description="Find masks that may be objects, best first. Writes NAME.sheet.png (the best "
        "20, to look at), NAME.masks.npz (for Masks.load) and NAME.coco.json.",
    )
    _options.add_files(parser)
    add = parser.add_argument
    add("-n", "--proposals", type=_options.count, metavar="N", help="the most (default: all)")
    add("--point", type=float, nargs=2, metavar=("ROW", "COL"), help="only masks at this pixel")
    sides = ("LEFT", "TOP", "RIGHT", "BOTTOM")
    add("--box", type=float, nargs=4, metavar=sides, help="only masks that fit this box")
    add("--ranker", type=Path, metavar="FILE", help="a ranker from 'pyncut train ranker'")
    add("--coco", type=Path, metavar="FILE", help="also write one COCO file of all the images")
    add("--truth", type=Path, metavar="FILE", help="a COCO file whose image ids --coco takes")
    _options.add_detector(parser, "--contours")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    detector = _options.detector(args)
    ranker = pyncut.Ranker.load(args.ranker) if args.ranker else None
    truth = read_coco(args.truth) if args.truth else None
    if truth and not args.coco:
        raise ValueError("--truth gives the image ids for --coco FILE, which is missing")
    if truth and not truth.images:
        raise ValueError(f"{args.truth} lists no images; is it a file of results, not of truth?")
    if args.coco:
        _check_coco(args.coco, args.truth)
        args.coco.parent.mkdir(parents=True, exist_ok=True)
    saved: dict[Path, Path] = {}
    taken: dict[int | str, PathLike] = {}

    def process(image: NDArray[Any], paths: Sequence[Path], source: str, file: Path) -> None:
        masks = pyncut.propose_objects(
            image,
            args.proposals,
            point=args.point,
            box=args.box,
            ranker=ranker,
            contours=detector,
            n_threads=args.threads,
        )
        write_png(paths[0], contact_sheet(image, masks), source)
        masks.save(paths[1])
        pyncut.write_coco(paths[2], {file.name: masks}, n_threads=args.threads)
        if truth:  # A photo that does not fit fails here, alone, rather than the whole of --coco.
            truth.claim(file, masks.shape, taken)
        saved[file] = paths[1]

    status = run_on_images(args.inputs, args.output, _ENDINGS, process, demo=args.demo)
    if args.coco and saved:
        distinct = len({file.name for file in saved}) == len(saved) and not args.truth
        named = ((f.name if distinct else f, pyncut.Masks.load(path)) for f, path in saved.items())
        _check_coco(args.coco, args.truth)  # The name may have gone to an image meanwhile.
        pyncut.write_coco(args.coco, named, truth=args.truth, n_threads=args.threads)
        print(f"Wrote {args.coco}")
    return status


def _check_coco(path: Path, truth: Path | None) -> None:
    if is_result(path, _ENDINGS):
        raise FileExistsError(f"{path} is the result of one image; choose another --coco")
    if path.exists() and (not is_own_coco(path) or (truth and path.samefile(truth))):
        raise FileExistsError(f"{path} is not an earlier result, and would be replaced")
