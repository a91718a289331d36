"""Minimum cuts, single and parametric. Times include building the graph."""

import numpy as np

import pyncut

from . import cut_problems
from .inputs import sample_photo

PROBLEMS = {
    "4 neighbours": lambda rng: cut_problems.colours(sample_photo("1x"), "learned", 4),
    "8 neighbours": lambda rng: cut_problems.colours(sample_photo("1x"), "energy", 8),
    "4 neighbours 10x": lambda rng: cut_problems.colours(sample_photo("10x"), "energy", 4),
    "volume": lambda rng: cut_problems.blobs(128, rng),
    "superpixels": lambda rng: cut_problems.superpixels(sample_photo("1x"), "learned"),
    "nearest neighbours": lambda rng: cut_problems.nearest_neighbours(sample_photo("1x"), rng),
}


class MinCut:
    params = (tuple(PROBLEMS), (1, 2))
    param_names = ("case", "n_threads")

    def setup(self, case, n_threads):
        self.problem = PROBLEMS[case](np.random.default_rng(0))

    def track_value(self, case, n_threads):
        graph, source, sink = self.problem.graph(), self.problem.source, self.problem.sink
        return pyncut.min_cut(graph, source, sink, n_threads=n_threads).value

    def time_cut(self, *params):
        self.track_value(*params)

    peakmem_cut = time_cut
    track_value.unit = "cost"


class Sweep:
    params = (("20 levels", "every breakpoint"), ("learned", "energy"), (1, 2))
    param_names = ("lambdas", "contours", "n_threads")

    def setup(self, lambdas, contours, n_threads):
        rng = np.random.default_rng(0)
        self.problem = cut_problems.click(sample_photo("1x"), contours, "whole", rng)

    def track_breakpoints(self, lambdas, contours, n_threads):
        graph, source, sink = self.problem.graph(), self.problem.source, self.problem.sink
        listed = cut_problems.LAMBDAS if lambdas == "20 levels" else None
        cuts = pyncut.parametric_min_cut(graph, source, sink, lambdas=listed, n_threads=n_threads)
        return len(cuts.breakpoints)

    def time_sweep(self, *params):
        self.track_breakpoints(*params)

    peakmem_sweep = time_sweep
    track_breakpoints.unit = "breakpoints"
