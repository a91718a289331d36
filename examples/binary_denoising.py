"""Restore a black and white picture in which a quarter of the pixels were flipped.

python examples/binary_denoising.py OUTPUT.png
"""

import sys

import numpy as np
from PIL import Image
from skimage import data

import pyncut

clean = ~data.horse()
noisy = clean ^ (np.random.default_rng(0).random(clean.shape) < 0.25)

# A pixel pays 2 for differing from what was seen, and 3 for each neighbour that it differs from.
rows, cols = noisy.shape
graph = pyncut.grid_graph(np.full((rows - 1, cols), 3), np.full((rows, cols - 1), 3))
cut = pyncut.min_cut(graph, source=2 * noisy, sink=2 * ~noisy)

print(f"{np.mean(noisy != clean):.1%} wrong before, {np.mean(cut.foreground != clean):.1%} after")
Image.fromarray(np.hstack([noisy, cut.foreground])).save(sys.argv[1])
