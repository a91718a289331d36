"""Guided cuts of a photo's graph, each beside the plain cut into as many classes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage, sparse

import pyncut

from .inputs import Photo, pixel_graph, sample_photo

Cut = Callable[..., object]


def guided_cuts(photo: Photo, graph: pyncut.GridGraph, count: int) -> dict[str, Cut]:
    """Return calls by name. The marks agree with the photo's segments, as a user's would."""
    rng, shape, n = np.random.default_rng(0), graph.grid_shape, graph.shape[0]
    segments = pyncut.segment(photo, count) - 1
    inside = ndimage.minimum_filter(segments, 5) == ndimage.maximum_filter(segments, 5)
    strokes = inside & (np.arange(shape[0])[:, None] % 60 < 2)

    def pairs(n_pairs: int, alike: bool) -> np.ndarray:
        drawn = rng.choice(np.flatnonzero(inside), (100 * n_pairs, 2))
        first, second = segments.ravel()[drawn].T
        return drawn[(first == second) == alike][:n_pairs]

    points = np.full(n, -1)
    for label in range(count):
        points[rng.choice(np.flatnonzero(segments == label), 3)] = label
    attraction, repulsion = pyncut.contrast_affinity(photo)
    weak = pyncut.GridGraph(shape, repulsion.offsets, repulsion.weights / 10)
    rivals = sparse.coo_array((np.ones(1000), tuple(pairs(1000, False).T)), (n, n)).tocsr()
    delta = 0.05 * (graph @ np.ones(n)).mean()

    cut = partial(pyncut.normalized_cut, graph, count)
    return {
        "plain": cut,
        "regularization": partial(cut, regularization=delta),
        "repulsion by contrast": partial(cut, repulsion=repulsion),
        "a tenth of that": partial(cut, repulsion=weak),
        "pop-out": partial(
            pyncut.normalized_cut, attraction, count, repulsion=repulsion, regularization=delta
        ),
        "1,000 repelling pairs": partial(cut, repulsion=rivals + rivals.T),
        "10 must-links": partial(cut, must_link=pairs(10, True)),
        "2,000 must-links": partial(cut, must_link=pairs(2000, True)),
        "3 cannot-links": partial(cut, cannot_link=pairs(3, False)),
        "2,000 cannot-links": partial(cut, cannot_link=pairs(2000, False)),
        "3 seeds a class": partial(cut, seeds=points),
        "scribbles": partial(cut, seeds=np.where(strokes, segments, -1)),
        "attention": partial(cut, attention=(shape[0] // 2, shape[1] // 2)),
        "depth": partial(pyncut.depth_cut, graph, pyncut.depth_relations(segments), count),
        "joint": partial(pyncut.joint_cut, graph, *_detections(segments, rng), count),
    }


def _detections(segments: np.ndarray, rng: np.random.Generator) -> tuple[object, object]:
    """Return the graphs of 60 patches that predict segments, and of 20 that misplace them."""
    ground = np.bincount(segments.ravel()).argmax()
    centres = rng.choice(np.argwhere(segments != ground), 80)
    silhouettes = segments == segments[tuple(centres.T)][:, None, None]
    for false in range(60, 80):
        shift = rng.integers(segments.shape)
        silhouettes[false] = np.roll(silhouettes[false], shift, (0, 1))
        centres[false] = (centres[false] + shift) % segments.shape
    return pyncut.part_graphs(
        np.hstack([centres[:, ::-1] - 12, centres[:, ::-1] + 12]), silhouettes
    )


class GuidedCuts:
    params = (
        (
            "plain",
            "repulsion by contrast",
            "pop-out",
            "10 must-links",
            "2,000 cannot-links",
            "scribbles",
            "depth",
            "joint",
        ),
        (1, 2),
    )
    param_names = ("case", "n_threads")

    def setup(self, case, n_threads):
        photo = sample_photo("1x")
        self.cut = partial(guided_cuts(photo, pixel_graph(photo), 4)[case], n_threads=n_threads)

    def time_cut(self, *_):
        self.cut()

    peakmem_cut = time_cut


class GuidedQuality:
    params = ("repulsion by contrast", "pop-out", "10 must-links", "scribbles")
    param_names = ("case",)

    def setup(self, case):
        photo = sample_photo("1x")
        self.partition = guided_cuts(photo, pixel_graph(photo), 4)[case]()

    def track_products(self, case):
        return self.partition.embedding.n_products

    def track_ncut(self, case):
        return self.partition.ncut

    track_products.unit, track_ncut.unit = "block products", "Ncut"


class Contrast:
    params = (1, 2)
    param_names = ("n_threads",)

    def setup(self, n_threads):
        self.photo = sample_photo("1x")

    def time_affinity(self, n_threads):
        pyncut.contrast_affinity(self.photo, n_threads=n_threads)
