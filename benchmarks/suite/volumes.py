"""Volumes, with and without a sheet that is thinner than a cell of the working grid."""

import numpy as np

import pyncut

from .inputs import N_SEGMENTS

SHEET = 7


def phantom(side, with_sheet):
    """Return five noisy balls, perhaps with a tilted sheet 2 voxels thick, and the true labels."""
    planes, rows, cols = np.indices((side,) * 3, np.float32, sparse=True)
    truth = np.zeros((side,) * 3, np.uint8)
    centres = [(2, 2, 2), (2, 7, 3), (2, 5, 8), (8, 2, 2), (8, 7, 3)]
    for label, (plane, row, col) in enumerate(np.float32(centres) * side / 10, start=1):
        squares = (planes - plane) ** 2 + (rows - row) ** 2 + (cols - col) ** 2
        truth[squares < (0.14 * side) ** 2] = label
    if with_sheet:
        truth[np.abs(0.98 * planes + 0.16 * rows + 0.1 * cols - 0.62 * side) < 1] = SHEET
    volume = np.random.default_rng(0).standard_normal(truth.shape, np.float32)
    volume *= 0.05
    volume += np.float32([0, 0.4, 0.5, 0.6, 0.7, 0.8, 0, 1])[truth]
    return volume, truth


def best_iou(labels, part):
    found = labels == np.bincount(labels[part]).argmax()
    return float((found & part).sum() / (found | part).sum())


class Volume:
    params = ((64, 256), (False, True), (1, 2))
    param_names = ("side", "with_sheet", "n_threads")

    def setup(self, side, with_sheet, n_threads):
        self.volume, self.truth = phantom(side, with_sheet)

    def time_segment(self, side, with_sheet, n_threads):
        return pyncut.segment(self.volume, N_SEGMENTS, channel_axis=None, n_threads=n_threads)

    peakmem_segment = time_segment

    def track_iou(self, side, with_sheet, n_threads):
        """Score the sheet, or else the faintest ball."""
        labels = self.time_segment(side, with_sheet, n_threads)
        return best_iou(labels, self.truth == (SHEET if with_sheet else 1))

    track_iou.unit = "IoU"
