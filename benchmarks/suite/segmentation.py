"""From a photo to contours, segments and a hierarchy."""

import pyncut

from .inputs import N_SEGMENTS, ncut_of, pixel_graph, sample_photo


class _OnPhoto:
    params = (("1x", "12 MP"), (1, 2))
    param_names = ("size", "n_threads")

    def setup(self, size, n_threads):
        self.photo = sample_photo(size)


class Contours(_OnPhoto):
    def time_learned(self, size, n_threads):
        pyncut.detect_contours(self.photo, n_threads=n_threads)

    def time_energy(self, size, n_threads):
        pyncut.detect_contours(self.photo, method="energy", n_threads=n_threads)

    peakmem_learned, peakmem_energy = time_learned, time_energy


class Segment(_OnPhoto):
    def time_segment(self, size, n_threads):
        pyncut.segment(self.photo, N_SEGMENTS, n_threads=n_threads)

    peakmem_segment = time_segment

    def track_ncut(self, size, n_threads):
        """Score the segments on the learned contours' graph, at about a BSDS photo's size."""
        labels = pyncut.segment(self.photo, N_SEGMENTS, n_threads=n_threads)
        every = (slice(None, None, max(1, len(labels) // 320)),) * 2
        return ncut_of(pixel_graph(self.photo[every], "learned"), labels[every])

    track_ncut.unit = "Ncut"


class Hierarchy(_OnPhoto):
    def time_hierarchy(self, size, n_threads):
        pyncut.segment_hierarchy(self.photo, n_threads=n_threads)

    peakmem_hierarchy = time_hierarchy
