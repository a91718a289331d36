"""Segments from scribbles: the first answer, and a further one."""

import numpy as np

import pyncut

from .inputs import sample_photo


class Scribbles:
    params = (("1x", "12 MP"), (2, 100), (1, 2))
    param_names = ("size", "n_labels", "n_threads")

    def setup(self, size, n_labels, n_threads):
        """Take rows across the photo's own segments as the scribbles."""
        self.photo = sample_photo(size)
        self.segmenter = pyncut.Segmenter(self.photo, n_threads=n_threads)
        self.truth = self.segmenter.segment(n_labels)
        self.seeds = np.zeros_like(self.truth)
        rows = slice(None, None, len(self.truth) // 12)
        self.seeds[rows] = self.truth[rows]
        self.segmenter.segment(seeds=self.seeds)

    def time_first(self, size, n_labels, n_threads):
        pyncut.segment(self.photo, seeds=self.seeds, n_threads=n_threads)

    def time_further(self, size, n_labels, n_threads):
        self.segmenter.segment(seeds=self.seeds)

    peakmem_first = time_first

    def track_agreement(self, size, n_labels, n_threads):
        return float((self.segmenter.segment(seeds=self.seeds) == self.truth).mean())

    track_agreement.unit = "share of pixels"
