"""Fitting the ranker of object proposals, with scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._checks import as_count
from pyncut._grids import WORKING_PIXELS
from pyncut._runtime import Progress, make_context
from pyncut.datasets import ObjectSample
from pyncut.masks import Masks
from pyncut.proposals.features import Features, describe
from pyncut.proposals.pool import gather
from pyncut.proposals.propose import as_picture, lay_out
from pyncut.proposals.ranker import Ranker

# Chosen by cross-validation on VOC 2007 train. The leaves are what fits a file of 2 MB.
_N_TREES, _N_LEAVES = 80, 2048
_ROWS_PER_VIEW, _MOST_ROWS, _ROWS_PER_TREE = 500, 2_000_000, 50_000


def train_ranker(
    samples: Iterable[ObjectSample],
    *,
    seed: int = 0,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Ranker:
    """Train the forest that ranks the masks of `propose_objects`.

    Parameters
    ----------
    samples : iterable of pyncut.datasets.ObjectSample
        Photos with their objects. Each takes about half a second, with its mirror image.
    seed : int
    n_threads : int, optional
        The result does not depend on it.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    Ranker
        To save, or to pass as `ranker`.
    """
    from sklearn.ensemble import RandomForestRegressor

    context = make_context(n_threads, progress)
    rng = np.random.default_rng(as_count(seed, "seed", least=0))
    photos = list(samples)
    n_rows = max(1, min(_ROWS_PER_VIEW, _MOST_ROWS // max(2 * len(photos), 1)))
    rows, targets = [], []
    for index, sample in enumerate(photos):
        part = context.stage(0.7 * index / len(photos), 0.7 * (index + 1) / len(photos))
        for features, overlaps in _views(sample, part):
            # Good masks are rare and matter most, so they are drawn more often.
            keys = rng.exponential(size=len(overlaps)) / (0.1 + overlaps)
            drawn = keys.argsort()[:n_rows]
            rows.append(np.stack([each[drawn] for each in features.values()], 1, dtype=np.float32))
            targets.append(overlaps[drawn])
    if not rows:
        raise ValueError("training needs at least one photo with an outlined object and contours")

    x, y = np.vstack(rows), np.concatenate(targets)
    forest = RandomForestRegressor(
        _N_TREES,
        max_features=10,
        max_leaf_nodes=_N_LEAVES,
        min_samples_leaf=5,
        max_samples=min(_ROWS_PER_TREE, len(y)),
        n_jobs=context.n_threads,
        random_state=int(rng.integers(2**31)),
    )
    forest.fit(x, y**2)  # The square sets whole objects apart from their halves.
    context.report(1)
    return as_ranker(forest, tuple(features))


def as_ranker(forest: Any, feature_names: tuple[str, ...]) -> Ranker:
    """Convert a forest that was grown best first, which puts siblings side by side."""
    parts = []
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        leaf = tree.children_left < 0
        assert (leaf | (tree.children_right == tree.children_left + 1)).all()
        # Rounded down, a threshold divides float32 numbers as it did. Short leaves compress well.
        near = tree.threshold.astype(np.float32)
        below = np.where(near > tree.threshold, np.nextafter(near, np.float32(-np.inf)), near)
        values = np.where(leaf, tree.value.ravel().astype(np.float16), below)
        steps = tree.children_left - np.arange(tree.node_count)
        parts.append((np.int32(steps * ~leaf), np.int32(tree.feature * ~leaf), values))
    children, features, values = map(np.concatenate, zip(*parts, strict=True))
    roots = np.cumsum([0] + [len(part[2]) for part in parts[:-1]], dtype=np.int32)
    return Ranker(feature_names, roots, children, features, values)


def _views(
    sample: ObjectSample, context: _core.Context
) -> Iterator[tuple[Features, NDArray[np.float64]]]:
    """Yield the pool's features and best overlaps, for the photo and for its mirror image."""
    try:
        truth = sample.read_truth()
    except ValueError as error:
        raise ValueError(f"photo {sample.name}: {error}") from error
    if not len(truth.objects):
        return
    photo = sample.read_image()
    if photo.shape[:2] != truth.void.shape:
        shapes = f"{photo.shape[:2]}, its objects {truth.void.shape}"
        raise ValueError(f"photo {sample.name} has shape {shapes}")
    for step in (1, -1):
        image = as_picture(photo[:, ::step], "auto", context)
        _, mosaic = lay_out(image, None, WORKING_PIXELS, context)
        if len(pool := gather(mosaic, None, context)):
            masks = Masks.from_regions(mosaic.tiles[:, ::step], pool).resized(truth.objects.shape)
            overlaps = masks.iou(truth.objects, truth.void, n_threads=context.n_threads)
            yield describe(mosaic, pool, context), overlaps.max(axis=1)
