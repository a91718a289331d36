"""Score and time object proposals beside OpenCV's selective search, for docs/performance.md.

    python benchmarks/proposals.py VOC2007 [--split val] [--step N]

It also ranks the same pool in simpler ways, to show what each part of the ranking adds.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import pyncut
from pyncut._runtime import make_context
from pyncut.metrics import ProposalScores, proposal_scores
from pyncut.proposals import propose
from pyncut.proposals.features import describe
from pyncut.proposals.pool import gather
from pyncut.proposals.ranker import shipped_ranker

from suite.inputs import Photo
from trials import timed

COUNTS = (10, 100, 1000, None)


def selective_search(photo: Photo) -> NDArray[np.int32]:
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(np.ascontiguousarray(photo[..., ::-1]))
    search.switchToSelectiveSearchFast()
    boxes = search.process()
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def simpler_rankings(photo: Photo) -> dict[str, pyncut.Masks]:
    context = make_context(None, None)
    _, mosaic = propose.lay_out(propose.as_picture(photo, "auto", context), None, None, context)
    pool = gather(mosaic, None, context)
    features, ranker = describe(mosaic, pool, context), shipped_ranker()
    by_ratio, predicted = 1 - features["ratio_cut"], ranker.predict(features, context)
    ways = {
        "By ratio cut": (by_ratio, 0),
        "By ratio cut, diversified": (by_ratio, propose.DIVERSITY),
        "By the forest": (predicted, 0),
        "By the forest, diversified": (predicted, propose.DIVERSITY),
    }
    return {
        name: pyncut.Masks.from_regions(
            mosaic.tiles, *propose.diversified(mosaic, pool, *way, None, context)
        )
        for name, way in ways.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="VOC2007")
    parser.add_argument("--split", default="val")
    parser.add_argument("--step", type=int, default=1, help="take every Nth photo")
    args = parser.parse_args()

    scores, times, sizes = defaultdict(list), defaultdict(list), defaultdict(list)
    for sample in pyncut.datasets.load_objects(args.data, args.split)[:: args.step]:
        photo, truth = sample.read_image(), sample.read_truth()
        pools = simpler_rankings(photo)
        for method in (pyncut.propose_objects, selective_search):
            took, pools[method.__name__] = timed(partial(method, photo))
            times[method.__name__].append(took)
            sizes[method.__name__].append(len(pools[method.__name__]))
        for name, pool in pools.items():
            scores[name].append(proposal_scores(pool, truth))

    print("| Average best overlap | 10 | 100 | 1,000 | All |\n|---|--:|--:|--:|--:|")
    for kind in ("masks", "boxes"):
        for name in scores if kind == "masks" else times:
            if overlaps := getattr(ProposalScores.pool(scores[name]), kind):
                cells = " | ".join(f"{overlaps.average_best_overlap(n):.3f}" for n in COUNTS)
                print(f"| {name}: {kind} | {cells} |")
    for name, each in times.items():
        print(f"{name}: {np.mean(each):.0f} ms, {np.mean(sizes[name]):.0f} proposals")


if __name__ == "__main__":
    main()
