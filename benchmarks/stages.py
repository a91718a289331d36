"""Measure what each stage of the hierarchy and of `segment` adds, on photos kept out of training.

python benchmarks/stages.py BSDS500
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import pyncut
from pyncut import metrics
from pyncut.cli.train import N_HELD_OUT
from pyncut.segmentation import hierarchy, merging, ncut, scene

from suite.inputs import Photo, pixel_graph

Patches = list[tuple[object, str, object]]

ONE_SCALE = [(hierarchy, "SCALES", (1.0,))]
NO_VECTORS = [(hierarchy, "globalized", lambda contours, *_: contours)]
NO_CUES = [(merging, "_COLOUR_POWER", 0.0), (merging, "_SIZE_POWER", 0.0)]
NO_SNAP = [(scene.Scene, "snap", lambda _self, regions, _context: regions)]


def plain_cut(photo: Photo) -> np.ndarray:
    return pyncut.normalized_cut(pixel_graph(photo, "learned"), 8).labels.reshape(photo.shape[:2])


def eight_segments(photo: Photo) -> np.ndarray:
    return pyncut.segment(photo, 8)


STAGES: dict[str, tuple[Callable[[Photo], Any], Patches]] = {
    "Filter bank": (lambda photo: pyncut.detect_contours(photo, method="energy"), []),
    "Network": (pyncut.detect_contours, []),
    "Watershed, merged by mean contour": (
        pyncut.segment_hierarchy,
        ONE_SCALE + NO_VECTORS + NO_CUES + NO_SNAP,
    ),
    "+ three scales": (pyncut.segment_hierarchy, NO_VECTORS + NO_CUES + NO_SNAP),
    "+ eigenvectors": (pyncut.segment_hierarchy, NO_CUES + NO_SNAP),
    "+ colour and size in merging": (pyncut.segment_hierarchy, NO_SNAP),
    "+ snapping: `segment_hierarchy`": (pyncut.segment_hierarchy, []),
    "The cut's 8 classes as they are": (plain_cut, []),
    "8 merged pieces, not weighing the cut": (eight_segments, [(ncut, "_CLASS_POWER", 0.0)]),
    "`segment(photo, 8)`": (eight_segments, []),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="BSDS500")
    samples = pyncut.datasets.bsds500(parser.parse_args().data, "val")[-N_HELD_OUT:]
    photos = [sample.read_image() for sample in samples]
    truths = [sample.read_segmentations() for sample in samples]

    print("| Stage | Boundary ODS | Covering | Time |\n|---|--:|--:|--:|")
    for name, (method, patches) in STAGES.items():
        for patch in patches:
            mock.patch.object(*patch).start()
        start = time.perf_counter()
        results = [method(photo) for photo in photos]
        took = 1000 * (time.perf_counter() - start) / len(photos)
        mock.patch.stopall()

        ods, covering = metrics.boundary_benchmark(results, truths).ods, ""
        if getattr(results[0], "dtype", None) != np.float32:  # A soft map has no regions.
            covering = f"{metrics.region_benchmark(results, truths).covering.ods:.3f}"
        print(f"| {name} | {ods:.3f} | {covering} | {took:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
