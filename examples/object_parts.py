"""Patches matched from an exemplar segment a motorcycle, and false matches fall away.

    python examples/object_parts.py OUTPUT.png

The exemplar is the left view of a stereo pair, and the photo is the right view. The picture shows
the exemplar, the photo's cut without patches, and the joint cut, with the patches that it kept
in green and those that it dropped in red.
"""

import sys

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data
from skimage.feature import match_template, peak_local_max

import pyncut

SIDE = 20


def views():
    """Return the exemplar, its object's mask, the photo, and the disparity between the two."""
    left, right, disparity = (array[::2, ::2] for array in data.stereo_motorcycle())
    disparity = np.where(np.isfinite(disparity), disparity / 2, 0)
    floor = np.median(disparity[:, :40], axis=1, keepdims=True)
    pieces, _ = ndimage.label(ndimage.binary_closing(disparity > np.maximum(floor + 2, 18)))
    mask = ndimage.binary_fill_holes(pieces == pieces[110, 200])
    return left, mask, right, disparity


def detections(exemplar, mask, photo):
    """Match each patch of the object twice; at least one of the two matches must be false."""
    boxes, silhouettes = [], []
    for row, col in SIDE * np.argwhere(np.ones(np.array(mask.shape) // SIDE)):
        window = np.s_[row : row + SIDE, col : col + SIDE]
        if mask[window].mean() < 0.5:
            continue
        scores = match_template(photo[..., 1], exemplar[window][..., 1])
        for top, left in peak_local_max(scores, SIDE, num_peaks=2, exclude_border=False):
            boxes.append((left, top, left + SIDE, top + SIDE))
            silhouettes.append(ndimage.shift(mask, (top - row, left - col), order=0))
    return np.array(boxes), np.array(silhouettes)


def cuts(photo, boxes, silhouettes):
    graph = pyncut.intervening_contour_affinity(pyncut.detect_contours(photo))
    patch_graph, membership = pyncut.part_graphs(boxes, silhouettes)
    return pyncut.normalized_cut(graph, 2), pyncut.joint_cut(graph, patch_graph, membership)


if __name__ == "__main__":
    exemplar, mask, photo, _ = views()
    boxes, silhouettes = detections(exemplar, mask, photo)
    free, joint = cuts(photo, boxes, silhouettes)

    shown = [(exemplar, mask), (photo, free.labels), (photo, joint.pixel_labels)]
    panels = [
        np.where(labels.reshape(*mask.shape, 1), image, image // 4) for image, labels in shown
    ]
    marked = Image.fromarray(panels.pop())
    for box, label in zip(boxes.tolist(), joint.patch_labels, strict=True):
        ImageDraw.Draw(marked).rectangle(box, outline="lime" if label else "red")
    Image.fromarray(np.hstack([*panels, marked])).save(sys.argv[1])
