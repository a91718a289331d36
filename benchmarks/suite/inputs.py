"""Photos at the sizes that the benchmarks speak of, and the graph of the speed trials."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import data

import pyncut

Photo = NDArray[np.uint8]

RADIUS, N_VECTORS, N_SEGMENTS = 5, 16, 8
MEGAPIXELS = {"1x": 0.154401, "10x": 1.54401, "12 MP": 12.0}  # A BSDS photo is 481 x 321.


def resized(photo: Photo, size: str) -> Photo:
    """Scale a photo to one of `MEGAPIXELS`, with the grain that a camera would add."""
    zoom = np.sqrt(1e6 * MEGAPIXELS[size] / photo[..., 0].size)
    rows, cols = (round(zoom * side) for side in photo.shape[:2])
    smooth = np.asarray(Image.fromarray(photo).resize((cols, rows), Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).integers(7, size=smooth.shape, dtype=np.uint8)
    return smooth.clip(3, 252) - 3 + grain


def sample_photo(size: str) -> Photo:
    return resized(data.coffee(), size)


def pixel_graph(photo: Photo, method: str = "energy") -> pyncut.GridGraph:
    contours = pyncut.detect_contours(photo, method=method)
    return pyncut.intervening_contour_affinity(contours, radius=RADIUS)


def ncut_of(graph: pyncut.GridGraph, labels: NDArray[np.integer]) -> float:
    members = labels.reshape(-1, 1) == np.unique(labels)
    links = members.T @ (graph @ members.astype(float))
    return float((1 - links.diagonal() / links.sum(axis=1)).sum())
