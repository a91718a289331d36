"""Grow a region from one click: as λ rises, it leaps from one closed contour to the next.

python examples/growing_a_region.py OUTPUT.png
"""

import sys

import numpy as np
from PIL import Image
from skimage import data

import pyncut

photo = data.coffee()
row, col = 140, 290

# It is cheap to cut along a contour.
ease = np.exp(-pyncut.detect_contours(photo) / 0.1) + 0.01
graph = pyncut.grid_graph(np.minimum(ease[1:], ease[:-1]), np.minimum(ease[:, 1:], ease[:, :-1]))
source, sink = np.zeros((2, *ease.shape))
source[row - 5 : row + 5, col - 5 : col + 5] = np.inf  # The click is foreground,
sink[[0, -1]] = sink[:, [0, -1]] = np.inf  # and the frame is background.
cuts = pyncut.parametric_min_cut(graph, source, sink)

# Show the region after each of its three largest leaps, for their size.
levels, counts = np.unique(cuts.entry[cuts.entry < np.inf], return_counts=True)
growth = counts[1:] / counts.cumsum()[:-1]
regions = [cuts.entry <= level for level in np.sort(levels[1:][growth.argsort()[-3:]])]
panels = [np.where(region[..., None], photo, photo // 4) for region in regions]
print(cuts)
Image.fromarray(np.hstack(panels)).save(sys.argv[1])
