"""A photo cut freely, by three scribbles, and around a point of interest.

python examples/seeds_and_attention.py OUTPUT.png
"""

import sys

import numpy as np
from PIL import Image
from skimage import data, img_as_ubyte
from skimage.color import label2rgb

import pyncut

photo = data.coffee()[::2, ::2]
graph = pyncut.intervening_contour_affinity(pyncut.detect_contours(photo))

seeds = np.full(graph.grid_shape, -1)
seeds[20:180, 270:273] = seeds[90:190, 15:18] = 0  # The table.
seeds[85:140, 55:58] = seeds[170:173, 110:180] = 1  # The saucer.
seeds[20:23, 115:175] = seeds[20:80, 145:148] = 2  # The cup.

free = pyncut.normalized_cut(graph, 3)
seeded = pyncut.normalized_cut(graph, seeds=seeds)
attended = pyncut.normalized_cut(graph, attention=(70, 145))

scribbled = np.where(seeds[..., None] >= 0, np.uint8(255), photo)
panels = [
    label2rgb(cut.labels.reshape(graph.grid_shape) + 1, image)
    for image, cut in [(photo, free), (scribbled, seeded), (photo, attended)]
]
Image.fromarray(img_as_ubyte(np.hstack(panels))).save(sys.argv[1])
