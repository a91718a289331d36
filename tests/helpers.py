"""Inputs with known answers, and slow, obvious versions of the mathematics."""

import numpy as np
from scipy import ndimage, sparse
from skimage import data

QUADRANTS = np.kron([[0, 1], [2, 3]], np.ones((32, 32), int))
COLOURS = np.array([(200, 40, 40), (40, 180, 60), (50, 70, 200), (220, 210, 60)])


def quad(noise=3):
    image = COLOURS[QUADRANTS] + np.random.default_rng(0).normal(0, noise, (64, 64, 3))
    return image.clip(0, 255).astype(np.uint8)


def disc(shape, centre, radius):
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    return (rows - centre[0]) ** 2 + (cols - centre[1]) ** 2 < radius**2


def photo(step=4):
    return data.astronaut()[::step, ::step]


def path(n):
    return sparse.diags_array([np.ones(n - 1)] * 2, offsets=[1, -1]).tocsr()


def ring(n):
    return sparse.diags_array([1.0] * 4, offsets=[1, -1, n - 1, 1 - n], shape=(n, n)).tocsr()


def grid(rows, cols):
    return sparse.csr_array(sparse.kronsum(path(cols), path(rows)))


def weighted_grid(image, beta):
    graph, values = grid(*image.shape).tocoo(), image.ravel()
    graph.data = np.exp(-beta * np.abs(values[graph.row] - values[graph.col]))
    return graph.tocsr()


def clique(n):
    return 1 - np.eye(n)


def masses(graph):
    degrees = np.asarray(graph.sum(axis=1, dtype=float)).ravel()
    return np.where(degrees > 0, degrees, 1)


def dense_values(graph):
    weights = sparse.csr_array(graph).toarray().astype(float)
    scale = masses(weights) ** -0.5
    return np.linalg.eigvalsh((np.diag(weights.sum(axis=1)) - weights) * scale * scale[:, None])


def ncut_of(graph, labels):
    members = np.eye(labels.max() + 1)[labels]
    links = members.T @ (graph @ members)
    volumes = links.sum(axis=1)
    cuts = (links - np.diag(np.diag(links))).sum(axis=1)
    return (cuts[volumes > 0] / volumes[volumes > 0]).sum()


def assert_same_regions(labels, truth, share=1.0):
    """Up to renaming, and on at least `share` of the pixels."""
    truth = np.asarray(truth)
    assert labels.shape == truth.shape
    names, truth = np.unique(truth, return_inverse=True)
    renaming = np.array([np.bincount(labels[truth == i]).argmax() for i in range(len(names))])
    assert sorted(renaming) == list(np.unique(labels))
    assert (renaming[truth] == labels).mean() >= share


def assert_connected(labels, count):
    assert labels.dtype == np.int32
    assert list(np.unique(labels[labels > 0])) == list(range(1, count + 1))
    assert all(ndimage.label(labels == name)[1] == 1 for name in range(1, count + 1))
