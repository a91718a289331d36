"""``pyncut train contours``: a contour model from BSDS500, or from a user's labelled photos."""

from __future__ import annotations

import argparse
from pathlib import Path

from pyncut import datasets
from pyncut._folders import make_folder
from pyncut.cli import _options
from pyncut.cli._truth import describe_truth
from pyncut.contours.network import ContourModel
from pyncut.training import DEFAULT_STEPS, train_contours

#: The last photos of BSDS500's val split are kept out of training, to choose settings on.
N_HELD_OUT = 40


def add_parser(subparsers: _options.Subparsers) -> None:
    models = subparsers.add_parser("train", help="train a model on labelled photos")
    parser = models.add_subparsers(title="models", metavar="MODEL", required=True).add_parser(
        "contours",
        help="the contour network",
        description="Train the contour network. A stopped run resumes when it is started again. "
        f"BSDS500 gives its train split and all but the last {N_HELD_OUT} photos of val, as for "
        "the shipped model; another folder gives its train split if it has splits, or else all.",
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="BSDS500, or a folder of photos and label images")
    add("-o", "--output", required=True, type=Path, metavar="FILE", help="the model to write")
    add(
        "--steps",
        type=_options.count,
        default=DEFAULT_STEPS,
        metavar="N",
        help="default: %(default)s",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    _options.add_threads(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    samples = datasets.load(args.data, "train" if datasets.splits(args.data) else None)
    if datasets.is_bsds500(args.data) and "val" in datasets.splits(args.data):
        samples += datasets.load(args.data, "val")[:-N_HELD_OUT]
    _check_output(args.output)
    make_folder(args.output.parent)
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


def _check_output(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"-o names the model's file, but {path} is a folder")
    if path.exists():
        try:
            ContourModel.load(path)
        except ValueError as error:
            raise FileExistsError(
                f"{path} is not a contour model, and would be replaced; "
                "choose another -o, or delete the file"
            ) from error
