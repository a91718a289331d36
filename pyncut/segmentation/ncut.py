"""Segmenting an image by normalized cuts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._grids import fill_from_nearest
from pyncut.graphs.convert import GraphLike, compile_graph
from pyncut.segmentation.merging import (
    CONTOUR_FLOOR,
    DAM_HEIGHT,
    Cue,
    Merges,
    basins,
    colour_cue,
    merge_along,
    tile_parity,
)
from pyncut.segmentation.scene import TOL, Scene, contour_graph
from pyncut.segmentation.thin import Thin
from pyncut.spectral.embedding import embed

# Chosen on BSDS500 val.
_DEFAULT_CLASSES = 8
_MOST_CLASSES = 12  # Further eigenvectors cost time, and mostly cut through plain areas.
_CLASS_POWER = 0.5
_LEVEL = 0.3  # Without a count, boundaries up to this strength are removed.
_SPECK_AREA = 10  # Pixels. Smaller pieces are used only if the count calls for them.
_CRUMB_AREA = 32


class _Solution(NamedTuple):
    solved: NDArray[np.bool_]  # The cells that are the graph's nodes.
    graph: GraphLike
    vectors: NDArray[np.float64]


class Cuts:
    """Divides one scene into any number of segments, and keeps its graph and eigenvectors."""

    def __init__(
        self, scene: Scene, included: NDArray[np.bool_], thin: Thin | None, seed: int
    ) -> None:
        self._scene, self._included, self._thin, self._seed = scene, included, thin, seed
        # All are kept, so that a count never changes its answer.
        self._solutions: list[_Solution] = []

    def segment(self, count: int | None, context: _core.Context) -> NDArray[np.int32]:
        """Return labels from 1 on the image's grid, and 0 outside the mask."""
        scene, included, least = self._scene, self._included, count or 1
        if least > (n_cells := int(included.sum())):
            scaling = (
                "" if scene.grid == scene.image.grid else " once scaled down; raise max_pixels"
            )
            raise ValueError(
                f"n_segments is {count}, but there are only {n_cells} pixels to divide{scaling}"
            )
        mask = scene.image.mask
        solved = included if mask is None else _main_pieces(included, count, context)
        n_classes = min(count or _DEFAULT_CLASSES, _MOST_CLASSES, int(solved.sum()))
        classes = self._classes(solved, n_classes, context.stage(0, 0.9))
        speck_area = min(_SPECK_AREA, int(solved.sum()) // (8 * least))
        regions = _pieces(scene, classes, least, speck_area, context)
        class_cue = _class_cue(regions, classes, n_classes)

        if self._thin is not None:
            scene, regions, parents = self._thin.restored(scene, regions, least, context)
            class_cue = class_cue._replace(means=class_cue.means[parents])
            speck_area = speck_area * regions.size // solved.size
            if mask is not None:  # At full size it may be in more pieces.
                included, solved = mask, _main_pieces(regions >= 0, count, context)
                kept = np.unique(regions[solved])
                if len(kept) < least:
                    solved, kept = regions >= 0, np.arange(len(parents), dtype=np.int32)
                regions = np.where(solved, np.searchsorted(kept, regions), -1).astype(np.int32)
                class_cue = class_cue._replace(means=class_cue.means[kept])

        boundaries = scene.boundaries(regions, context, CONTOUR_FLOOR)
        cues = [colour_cue(regions, scene.pixels), class_cue]
        merges = merge_along(regions, boundaries, cues, context, speck_area)
        labels = np.append(merges.groups(count or _natural_count(merges)), np.int32(-1))[regions]
        if (solved != included).any():
            labels = np.where(
                included, fill_from_nearest(labels, solved, scene.pitch), np.int32(-1)
            )
        labels = _snapped(scene, labels, context)
        labels += 1
        return labels

    def _classes(
        self, solved: NDArray[np.bool_], n_classes: int, context: _core.Context
    ) -> NDArray[np.int32]:
        """Return each solved cell's class in the normalized cut, and -1 for the others."""
        early = context.stage(0, 0.05)
        known = [each for each in self._solutions if np.array_equal(each.solved, solved)]
        graph = known[0].graph if known else _graph(self._scene, solved, early)
        compiled = compile_graph(graph, early)
        vectors = next((each.vectors for each in known if each.vectors.shape[1] >= n_classes), None)
        if vectors is None:
            # Who asks twice may ask again, so the second solve is for any count.
            n_vectors = min(_MOST_CLASSES, compiled.size) if known else n_classes
            vectors = embed(
                compiled, n_vectors, self._seed, context.stage(0.05, 0.8), tol=TOL
            ).vectors
            self._solutions.append(_Solution(solved, graph, vectors))
        classes = np.full(solved.shape, -1, np.int32)
        late = context.stage(0.8, 1)
        classes[solved], _ = _core.discretize(compiled, vectors, n_classes, self._seed, late)
        return classes


def _graph(scene: Scene, solved: NDArray[np.bool_], context: _core.Context) -> GraphLike:
    if solved.all():
        return contour_graph(scene.contours, None, context, scene.pitch)
    nodes = np.flatnonzero(solved)
    graph = contour_graph(scene.contours, solved, context, scene.pitch)
    return graph.tocsr(n_threads=context.n_threads)[nodes][:, nodes]


def _snapped(scene: Scene, labels: NDArray[np.int32], context: _core.Context) -> NDArray[np.int32]:
    if scene.thin is None:
        return scene.snap(scene.settle(labels, context), context)
    # A segment may pass through a pinhole in a sheet. Closing that would cut off all beyond it.
    snapped = scene.snap(labels, context, _CRUMB_AREA)
    before, after = (_core.connected_pieces(each, context).max() for each in (labels, snapped))
    return snapped if after <= before else labels


def _main_pieces(
    included: NDArray[np.bool_], count: int | None, context: _core.Context
) -> NDArray[np.bool_]:
    """Return the pieces of a mask that get segments of their own: its crumbs must not."""
    pieces = _core.connected_pieces(included.astype(np.int32) - 1, context)
    sizes = np.bincount(pieces[included])
    order = np.argsort(-sizes, kind="stable")
    n_large = int(np.count_nonzero(sizes >= min(0.01 * sizes.max(), _CRUMB_AREA)))
    n_needed = 1 + int(np.searchsorted(np.cumsum(sizes[order]), count or 1))
    return np.isin(pieces, order[: max(n_large, n_needed)][:count])


def _pieces(
    scene: Scene, classes: NDArray[np.int32], least: int, speck_area: int, context: _core.Context
) -> NDArray[np.int32]:
    """Split the classes along the contours, and by ever finer tiles while pieces are too few."""
    # On a ridge the cut may run beside the crest, and would leave slivers between the two.
    dam_height = DAM_HEIGHT * float(scene.contours.max())
    regions = basins(scene.contours, classes, context, dam_height)
    side = max(scene.grid)
    while side > 1 and np.count_nonzero(np.bincount(regions[regions >= 0]) >= speck_area) < least:
        side //= 2
        height = dam_height if side > 8 else np.inf
        regions = basins(
            scene.contours, 2 * classes + tile_parity(scene.grid, side), context, height
        )
    return regions


def _natural_count(merges: Merges) -> int:
    """Count the regions above `_LEVEL`, or above a wide gap in the levels below it.

    A photo's levels have no such gap. Many small cells on a plain ground do, and a fixed level
    would keep some of them and drop the others.
    """
    levels = np.append(np.float32(0), merges.levels[merges.levels <= _LEVEL])
    gaps = np.flatnonzero(levels[1:] > 2 * np.maximum(levels[:-1], _LEVEL / 5))
    return merges.count_at(levels[gaps[-1]] if len(gaps) else _LEVEL)


def _class_cue(regions: NDArray[np.int32], classes: NDArray[np.int32], n_classes: int) -> Cue:
    """Describe regions by their shares of each class, so that two pure classes are 1 apart."""
    inside = regions >= 0
    pairs = regions[inside].astype(np.intp) * n_classes + classes[inside]
    counts = np.bincount(pairs, minlength=(regions.max() + 1) * n_classes).reshape(-1, n_classes)
    return Cue(counts / counts.sum(axis=1, keepdims=True) / np.sqrt(2), 1.0, _CLASS_POWER)
