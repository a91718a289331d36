"""Overlapping sheets come back as layers, in the right order.

    python examples/depth_layers.py OUTPUT.png

The picture shows the sheets, their layers from T-junctions alone, and their layers from a depth
map. Nearer layers are brighter.
"""

import sys

import numpy as np
from PIL import Image
from skimage.draw import polygon2mask

import pyncut

SHAPE = (200, 260)
CORNERS = [  # From back to front.
    [(25, 20), (20, 130), (110, 135), (115, 25)],
    [(70, 85), (80, 200), (165, 190), (155, 75)],
    [(30, 165), (45, 245), (130, 232), (115, 150)],
]
COLOURS = np.array([(225, 222, 210), (200, 70, 60), (40, 60, 130), (90, 180, 90)])


def sheets(corners=CORNERS):
    """Return a picture, and each pixel's layer: 0 for the ground."""
    layers = np.zeros(SHAPE, int)
    for layer, polygon in enumerate(corners, 1):
        layers[polygon2mask(SHAPE, polygon)] = layer
    noise = np.random.default_rng(0).normal(0, 3, (*SHAPE, 3))
    return (COLOURS[layers] + noise).clip(0, 255).astype(np.uint8), layers


def cuts(image, depth):
    contours = pyncut.detect_contours(image)
    graph = pyncut.intervening_contour_affinity(contours)
    cues = [pyncut.junction_relations(contours), pyncut.depth_relations(depth)]
    return [pyncut.depth_cut(graph, in_front).labels.reshape(SHAPE) for in_front in cues]


if __name__ == "__main__":
    image, truth = sheets()
    greys = [
        np.dstack([255 * layers // max(layers.max(), 1)] * 3)
        for layers in cuts(image, depth=-truth)
    ]
    Image.fromarray(np.hstack([image, *greys]).astype(np.uint8)).save(sys.argv[1])
