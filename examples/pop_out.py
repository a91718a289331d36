"""A few tilted bars pop out of a texture as one group, which attraction alone misses.

    python examples/pop_out.py OUTPUT.png

The picture shows the texture, the cut by attraction alone, and the cut with repulsion.
"""

import sys

import numpy as np
from PIL import Image
from skimage import img_as_ubyte
from skimage.color import label2rgb
from skimage.feature import structure_tensor

import pyncut

CELL, N_CELLS = 14, 13


def texture(seed=0):
    """Return a field of upright bars with twelve tilted ones, and which cells hold those."""
    rng = np.random.default_rng(seed)
    odd = np.zeros((N_CELLS, N_CELLS), bool)
    odd[1:-1:2, 1:-1:2].flat[rng.choice(36, 12, replace=False)] = True
    angles = np.kron(np.radians(70) * odd + rng.normal(0, 0.04, odd.shape), np.ones((CELL, CELL)))
    rows, cols = np.indices(angles.shape) % CELL - (CELL - 1) / 2
    along = rows * np.cos(angles) + cols * np.sin(angles)
    across = cols * np.cos(angles) - rows * np.sin(angles)
    bars = (1.5 - np.abs(across)).clip(0, 1) * (6 - np.abs(along)).clip(0, 1)
    return (bars + rng.normal(0, 0.02, bars.shape)).clip(0, 1), odd


def orientation(image):
    """Return the cosine and sine of twice the local angle, as two channels."""
    rr, rc, cc = structure_tensor(image, sigma=2.5, mode="reflect")
    return np.dstack([cc - rr, 2 * rc]) / np.hypot(cc - rr, 2 * rc)[..., None]


def cuts(image):
    attraction, repulsion = pyncut.contrast_affinity(
        orientation(image), radius=7, sigma=0.2, channel_axis=-1
    )
    alone = pyncut.normalized_cut(attraction, 2)
    both = pyncut.normalized_cut(attraction, 2, repulsion=repulsion)
    return alone.labels.reshape(image.shape), both.labels.reshape(image.shape)


if __name__ == "__main__":
    image, _ = texture()
    panels = [np.dstack([image] * 3), *(label2rgb(labels + 1, image) for labels in cuts(image))]
    Image.fromarray(img_as_ubyte(np.hstack(panels))).save(sys.argv[1])
