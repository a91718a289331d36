"""Time each guided cut over the plain cut of a photo, and print the table of docs/guided-cuts.md.

    python benchmarks/guided.py [--photos coffee astronaut ...] [--classes 2 8] [--repeats 3]

The photos are scikit-image's, scaled to the size of a BSDS photo; the graph has radius 5.
"""

import argparse
import timeit
from collections import defaultdict

import numpy as np
from skimage import data

from suite.guided import guided_cuts
from suite.inputs import pixel_graph, resized


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", nargs="+", default=["coffee", "astronaut", "chelsea"])
    parser.add_argument("--classes", nargs="+", type=int, default=[2, 8])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    seconds = defaultdict(lambda: defaultdict(list))
    for name in options.photos:
        photo = resized(getattr(data, name)(), "1x")
        graph = pixel_graph(photo, "learned")
        for count in options.classes:
            for case, cut in guided_cuts(photo, graph, count).items():
                seconds[case][count].append(
                    min(timeit.repeat(cut, number=1, repeat=options.repeats))
                )

    plain = seconds.pop("plain")
    print("| Cut |", *(f"{count} classes: median (worst) |" for count in options.classes))
    print("|---" * (1 + len(options.classes)) + "|")
    print("| plain |", *(f"{1000 * np.median(times):.0f} ms |" for times in plain.values()))
    for case, by_count in seconds.items():
        ratios = [np.divide(times, plain[count]) for count, times in by_count.items()]
        print(f"| {case} |", *(f"{np.median(each):.1f}x ({each.max():.1f}x) |" for each in ratios))


if __name__ == "__main__":
    main()
