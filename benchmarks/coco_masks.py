"""Time `Masks` on one thread, beside pycocotools where its input fits in memory.

Usage: python benchmarks/coco_masks.py
"""

import timeit
from functools import partial

import numpy as np
import threadpoolctl
from pycocotools import mask as peer

from pyncut import Masks

from suite.masks import POOLS, Pool, sample_pool


def least_time(job, repeats=3):
    return min(timeit.repeat(job, number=1, repeat=repeats))


def compare(masks, objects):
    stack = np.asfortranarray(np.asarray(masks).transpose(1, 2, 0), np.uint8)
    pool, truth = peer.encode(stack), [each["segmentation"] for each in objects.to_coco()]
    assert np.allclose(peer.iou(pool, truth, [0] * len(truth)), masks.iou(objects))
    arrays = np.asarray(masks)
    return {
        "from arrays, to_coco": least_time(lambda: Masks(arrays).to_coco()),
        "pycocotools encode": least_time(lambda: peer.encode(stack)),
        "pycocotools iou, objects": least_time(lambda: peer.iou(pool, truth, [0] * len(truth))),
        "pycocotools iou, itself": least_time(lambda: peer.iou(pool, pool, [0] * len(pool)), 1),
    }


def main():
    for kind in POOLS:
        pools, suite = {kind: sample_pool(kind)}, Pool()
        suite.setup(pools, kind)
        jobs = {
            name: partial(getattr(suite, name), pools, kind)
            for name in vars(Pool)
            if name.startswith(("time_", "track_"))
        }
        times = {name: least_time(job) for name, job in jobs.items() if name.startswith("time_")}
        if kind == "superpixels":
            times |= compare(suite.masks, suite.objects)
        print(kind)
        for name, seconds in times.items():
            print(f"  {name.removeprefix('time_'):<28}{1000 * seconds:10.2f} ms")
        for name in ("memory", "file_size"):
            print(f"  {name:<28}{jobs[f'track_{name}']() / 1e6:10.2f} MB")
        suite.teardown(pools, kind)


if __name__ == "__main__":
    with threadpoolctl.threadpool_limits(1):
        main()
