"""Two must-links regroup four squares, but only once they are smoothed.

    python examples/sparse_cues.py OUTPUT.png

The strongest contour parts the top from the bottom. The links, drawn as dots, ask for left and
right. The picture shows the free cut, the cut with bare links, which detaches the marked pixels,
and the cut with smoothed links.
"""

import sys

import numpy as np
from PIL import Image
from skimage import img_as_ubyte
from skimage.color import label2rgb

import pyncut

SIDE = 120
LINKS = [((30, 30), (90, 30)), ((30, 90), (90, 90))]


def contours():
    strengths = np.zeros((SIDE, SIDE))
    strengths[:, SIDE // 2 - 1] = 0.38
    strengths[SIDE // 2 - 1] = 1
    return strengths


def cuts():
    graph = pyncut.intervening_contour_affinity(contours(), sigma=0.1)
    options = [{}, {"must_link": LINKS, "smooth": False}, {"must_link": LINKS}]
    return [pyncut.normalized_cut(graph, 2, **each).labels.reshape(SIDE, SIDE) for each in options]


if __name__ == "__main__":
    image = 1 - contours()
    for row, col in np.reshape(LINKS, (-1, 2)):
        image[row - 2 : row + 3, col - 2 : col + 3] = 0
    zoom = np.ones((2, 2), int)
    panels = [label2rgb(np.kron(labels + 1, zoom), np.kron(image, zoom)) for labels in cuts()]
    Image.fromarray(img_as_ubyte(np.hstack(panels))).save(sys.argv[1])
