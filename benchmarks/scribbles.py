"""Score and time segmentation from scribbles, beside OpenCV's grabCut.

python benchmarks/scribbles.py GRABCUT

The folder has images/, ground-truth/ and scribbles/. The photos with numbers for names come from
BSDS, and the settings were chosen on them; the others are for reporting.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

import pyncut

from trials import Row, log, print_table, timed

OBJECT, GROUND, IGNORED = 1, 2, 128
N_ROUNDS = 3


def grab_cut(photo: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    states = np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[seeds]
    cv2.setRNGSeed(0)
    cv2.grabCut(photo, states, None, None, None, N_ROUNDS, cv2.GC_INIT_WITH_MASK)
    return np.isin(states, (cv2.GC_FGD, cv2.GC_PR_FGD))


def iou(found: np.ndarray, truth: np.ndarray) -> float:
    counted = truth != IGNORED
    return (found & (truth > 0))[counted].sum() / (found | (truth > 0))[counted].sum()


def corrected(seeds: np.ndarray, found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Add a dab of the right label, up to 5 pixels in radius, in the middle of the worst error."""
    wrong = (found != (truth > 0)) & (truth != IGNORED)
    depths = ndimage.distance_transform_edt(np.pad(wrong, 1))[1:-1, 1:-1]
    row, col = np.unravel_index(depths.argmax(), depths.shape)
    rows, cols = np.indices(depths.shape, sparse=True)
    dab = wrong & (np.hypot(rows - row, cols - col) <= 5)
    return np.where(dab, np.where(truth > 0, OBJECT, GROUND), seeds).astype(np.uint8)


def trial(folder: Path, file: Path) -> tuple[dict[str, float], list[Row]]:
    photo = pyncut.read_image(file)
    truth = np.asarray(Image.open(folder / "ground-truth" / f"{file.stem}.png").convert("L"))
    seeds = np.asarray(Image.open(next((folder / "scribbles").glob(f"{file.stem}[.-]*"))))

    peer_time, peer = timed(lambda: grab_cut(photo, seeds))
    first_time, first = timed(lambda: pyncut.segment(photo, seeds=seeds))
    segmenter = pyncut.Segmenter(photo)
    more = corrected(seeds, segmenter.segment(seeds=seeds) == OBJECT, truth)
    second_time, second = timed(lambda: segmenter.segment(seeds=more))
    scores = {
        "`grabCut`": iou(peer, truth),
        "`segment(photo, seeds=)`": iou(first == OBJECT, truth),
        "After one correction": iou(second == OBJECT, truth),
    }
    return scores, [
        Row("`segment(photo, seeds=)`; `grabCut`", first_time, peer_time),
        Row("A further scribble on a `Segmenter`; `grabCut`", second_time, peer_time),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="GRABCUT")
    parser.add_argument("--tuning", action="store_true", help="take the photos from BSDS instead")
    args = parser.parse_args()
    files = sorted((args.data / "images").iterdir())
    files = [file for file in files if file.stem.isdecimal() == args.tuning]

    trial(args.data, files[0])  # Loads the network and the modules.
    results = []
    for file in files:
        results.append(trial(args.data, file))
        log(f"{file.stem}: " + ", ".join(f"{score:.3f}" for score in results[-1][0].values()))
    scores, rows = zip(*results, strict=True)
    print(f"| On {len(files)} photos | Mean IoU | Median | Least |\n|---|--:|--:|--:|")
    for name in scores[0]:
        each = [score[name] for score in scores]
        print(f"| {name} | {np.mean(each):.3f} | {np.median(each):.3f} | {min(each):.3f} |")
    print_table("peers", {job[0].job: list(job) for job in zip(*rows, strict=True)})


if __name__ == "__main__":
    main()
