"""Minimum-cut problems made from a photo, as plain arrays that any solver can start from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse, spatial
from skimage import segmentation

import pyncut

from .inputs import Photo

Floats = NDArray[np.float64]

LAMBDAS = np.geomspace(1e-4, 0.1, 20)
FRAMES = ("whole", "sides", "no bottom")
SEED_WEIGHT = 1e6  # The peers have no pins.


@dataclass
class GridProblem:
    links: dict[tuple[int, ...], Floats]  # By offset, in the grid's shape; 0 where it leaves it.
    source: Floats
    sink: Floats

    def graph(self) -> pyncut.GridGraph:
        shape = self.source.shape
        if len(self.links) == len(shape):
            axes = sorted(self.links, reverse=True)
            inside = [tuple(slice(-step or None) for step in axis) for axis in axes]
            return pyncut.grid_graph(*(self.links[a][i] for a, i in zip(axes, inside, strict=True)))
        weights = np.stack(list(self.links.values()), axis=-1).reshape(self.source.size, -1)
        return pyncut.GridGraph(shape, np.array(list(self.links)), weights)

    def edges(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        upper = sparse.triu(self.graph().tocsr())
        return *upper.coords, upper.data


@dataclass
class SparseProblem:
    tails: NDArray[np.integer]  # Each undirected link is listed once.
    heads: NDArray[np.integer]
    weights: Floats
    source: Floats
    sink: Floats

    def graph(self) -> sparse.coo_array:
        ends = np.concatenate([self.tails, self.heads]), np.concatenate([self.heads, self.tails])
        return sparse.coo_array((np.tile(self.weights, 2), ends), 2 * self.source.shape)

    def edges(self) -> tuple[NDArray[np.integer], NDArray[np.integer], Floats]:
        return self.tails, self.heads, self.weights


@dataclass
class MatrixProblem:
    matrix: sparse.csr_array
    source: Floats
    sink: Floats

    def graph(self) -> sparse.csr_array:
        return self.matrix

    def edges(self) -> tuple[NDArray[np.integer], NDArray[np.integer], Floats]:
        tails = np.arange(len(self.source)).repeat(np.diff(self.matrix.indptr))
        upper = tails < self.matrix.indices
        return tails[upper], self.matrix.indices[upper], self.matrix.data[upper]


def neighbour_pairs(
    values: Floats, offsets: list[tuple[int, ...]]
) -> dict[tuple[int, ...], Floats]:
    """Return, per offset, each pixel's value over its neighbour's; NaN where there is none."""
    padded = np.pad(values.astype(float), 1, constant_values=np.nan)
    pairs = {}
    for offset in offsets:
        corner = np.add(offset, 1)
        pairs[offset] = np.stack([values, padded[*map(slice, corner, corner + values.shape)]])
    return pairs


def contour_links(
    photo: Photo, method: str, n_neighbours: int = 4
) -> dict[tuple[int, ...], Floats]:
    offsets = [(0, 1), (1, 0)] if n_neighbours == 4 else [(0, 1), (1, -1), (1, 0), (1, 1)]
    pairs = neighbour_pairs(pyncut.detect_contours(photo, method=method), offsets)
    return {
        offset: np.nan_to_num(np.exp(-pair.max(axis=0) / 0.1) + 0.01) / np.hypot(*offset)
        for offset, pair in pairs.items()
    }


def colour_costs(photo: Photo) -> tuple[Floats, Floats]:
    """Return each pixel's negative log-likelihood as the surround, and as the middle ninth."""
    bins = (photo // 32).astype(int) @ [64, 8, 1]
    rows, cols = bins.shape
    middle = np.zeros(bins.shape, bool)
    middle[rows // 3 : -rows // 3, cols // 3 : -cols // 3] = True
    source, sink = (
        -np.log((np.bincount(bins[part], minlength=512) + 0.5) / part.sum())[bins]
        for part in (~middle, middle)
    )
    return source, sink


def click(photo: Photo, method: str, frame: str, rng: np.random.Generator) -> GridProblem:
    """A seed of 10 x 10 pixels against a frame, to be swept over `LAMBDAS`."""
    source, sink = np.zeros((2, *photo.shape[:2]))
    row, col = rng.integers(40, np.array(source.shape) - 50)
    source[row : row + 10, col : col + 10] = SEED_WEIGHT
    sink[:, [0, -1]] = SEED_WEIGHT
    sink[{"whole": [0, -1], "sides": [], "no bottom": [0]}[frame]] = SEED_WEIGHT
    return GridProblem(contour_links(photo, method), source, sink)


def colours(photo: Photo, method: str, n_neighbours: int) -> GridProblem:
    return GridProblem(contour_links(photo, method, n_neighbours), *colour_costs(photo))


def blobs(side: int, rng: np.random.Generator) -> GridProblem:
    """A volume of blobs, under noise half as strong as their contrast."""
    truth = ndimage.gaussian_filter(rng.normal(size=(side,) * 3), 4) > 0
    volume = truth + rng.normal(0, 0.5, truth.shape)
    pairs = neighbour_pairs(volume, [(0, 0, 1), (0, 1, 0), (1, 0, 0)])
    links = {at: np.nan_to_num(np.exp(-((a - b) ** 2))) for at, (a, b) in pairs.items()}
    return GridProblem(links, 2 * volume**2, 2 * (volume - 1) ** 2)


def superpixels(photo: Photo, method: str) -> SparseProblem:
    pixels = colours(photo, method, 4)
    labels = segmentation.slic(photo, photo[..., 0].size // 64, start_label=0).ravel()
    members = sparse.csr_array((np.ones(labels.size), (labels, np.arange(labels.size))))
    upper = sparse.triu(members @ pixels.graph().tocsr() @ members.T, 1)
    costs = members @ pixels.source.ravel(), members @ pixels.sink.ravel()
    return SparseProblem(*upper.coords, 8 * upper.data, *costs)


def nearest_neighbours(photo: Photo, rng: np.random.Generator) -> SparseProblem:
    """A third of the pixels in random order, each linked to its 8 nearest in colour and place."""
    places = np.indices(photo.shape[:2]).reshape(2, -1).T
    chosen = rng.permutation(len(places))[: len(places) // 3]
    points = np.hstack([places, photo.reshape(-1, 3) / 4])[chosen]
    distances, nearest = (each[:, 1:] for each in spatial.KDTree(points).query(points, 9))
    weights = np.exp(-((distances / distances.mean()) ** 2)).ravel()
    directed = sparse.csr_array((weights, nearest.ravel(), 8 * np.arange(len(points) + 1)))
    directed.resize(len(points), len(points))
    upper = sparse.triu(directed.maximum(directed.T), 1)
    costs = (each.ravel()[chosen] for each in colour_costs(photo))
    return SparseProblem(*upper.coords, upper.data, *costs)
