"""``pyncut train``: a contour model or a ranker, from a public data set or the user's photos."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

from pyncut import datasets
from pyncut._folders import make_folder
from pyncut.cli import _options
from pyncut.cli._proposal_sources import require_photos
from pyncut.cli._truth import describe_truth
from pyncut.contours.network import ContourModel
from pyncut.proposals.ranker import Ranker
from pyncut.training import DEFAULT_STEPS, train_contours, train_ranker

#: The last photos of BSDS500's val split are kept out of training, to choose settings on.
N_HELD_OUT = 40


def add_parser(subparsers: _options.Subparsers) -> None:
    train = subparsers.add_parser("train", help="train a model on labelled photos")
    models = train.add_subparsers(title="models", metavar="MODEL", required=True)
    parser = models.add_parser(
        "contours",
        help="the contour network",
        description="Train the contour network. A stopped run resumes when it is started again. "
        f"BSDS500 gives its train split and all but the last {N_HELD_OUT} photos of val, as for "
        "the shipped model; another folder gives its train split if it has splits, or else all.",
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="BSDS500, or a folder of photos and label images")
    add(
        "--steps",
        type=_options.count,
        default=DEFAULT_STEPS,
        metavar="N",
        help="default: %(default)s",
    )
    _add_common(parser, _run_contours)

    parser = models.add_parser(
        "ranker",
        help="the ranker of object proposals",
        description="Train the forest that ranks object proposals, on a data set in the format of "
        "VOC or COCO. It takes the train split if there are splits, or else all photos.",
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a folder, or a COCO file")
    add("--split", metavar="NAME", help="another split to train on")
    add("--images", type=Path, metavar="FOLDER", help="the photos of a COCO file")
    _add_common(parser, _run_ranker)


def _add_common(parser: argparse.ArgumentParser, run: Callable[[argparse.Namespace], int]) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="the model to write")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def _run_ranker(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    split = args.split or ("train" if len(datasets.object_splits(args.data)) > 1 else None)
    samples = datasets.load_objects(args.data, split, images=args.images)
    require_photos(samples)
    _prepare_output(args.output, Ranker.load, "a ranker")
    with tqdm(total=100, unit="%", disable=None) as bar:
        ranker = train_ranker(
            samples,
            seed=args.seed,
            n_threads=args.threads,
            progress=lambda done: bar.update(round(100 * done) - bar.n),
        )
    ranker.save(args.output)
    print(f"trained on {len(samples)} photos; wrote {args.output}")
    return 0


def _run_contours(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    samples = datasets.load(args.data, "train" if datasets.splits(args.data) else None)
    if datasets.is_bsds500(args.data) and "val" in datasets.splits(args.data):
        samples += datasets.load(args.data, "val")[:-N_HELD_OUT]
    _prepare_output(args.output, ContourModel.load, "a contour model")
    checkpoint = args.output.with_name(args.output.name + ".checkpoint")
    n_truths = [len(sample.read_segmentations()) for sample in samples]
    print(describe_truth(samples, n_truths), flush=True)

    with tqdm(total=args.steps, unit="step", disable=None) as bar:
        model = train_contours(
            samples,
            n_steps=args.steps,
            seed=args.seed,
            checkpoint=checkpoint,
            n_threads=args.threads,
            progress=lambda done: bar.update(round(done * args.steps) - bar.n),
        )
    model.save(args.output)
    checkpoint.unlink(missing_ok=True)
    print(f"trained on {len(samples)} photos; wrote {args.output}")
    return 0


def _prepare_output(path: Path, load: Callable[[Path], object], kind: str) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"-o names the model's file, but {path} is a folder")
    if path.exists():
        try:
            load(path)
        except ValueError as error:
            raise FileExistsError(
                f"{path} is not {kind}, and would be replaced; "
                "choose another -o, or delete the file"
            ) from error
    make_folder(path.parent)
