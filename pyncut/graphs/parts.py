"""The graphs of a joint cut, from detections of an object's parts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut._checks import as_number, as_real_array
from pyncut._runtime import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def part_graphs(
    boxes_xyxy: ArrayLike, silhouettes: ArrayLike, *, min_overlap: float = 0.8
) -> tuple[NDArray[np.float64], csr_array]:
    """Link detected parts whose predictions of the whole object agree, and find their pixels.

    Parameters
    ----------
    boxes_xyxy : (m, 4) array
        Where each patch lies: left, top, right and bottom, the last two excluded.
    silhouettes : (m, rows, cols) array of bool
        The whole object as each patch predicts it, placed in the image.
    min_overlap : float
        Two patches get the weight ``exp(-5 * (1 - overlap))``, where the overlap is the cosine
        between their silhouettes, and none below this. Even a faint link would tie a false patch
        to the true ones, for a patch weighs as much as thousands of pixels.

    Returns
    -------
    patch_graph : (m, m) array of float64
        Without self-links, so that a patch which agrees with none has no weight.
    membership : (m, rows * cols) sparse array of bool
        The pixels of each box that its own silhouette covers.

    Examples
    --------
    >>> silhouettes = np.array([[[1, 1, 0, 0]], [[1, 1, 0, 0]], [[0, 0, 0, 1]]])
    >>> graph, membership = part_graphs([(0, 0, 1, 1), (1, 0, 3, 1), (3, 0, 4, 1)], silhouettes)
    >>> graph[0].round(2), membership.indices
    (array([0., 1., 0.]), array([0, 1, 3], dtype=int32))
    """
    from scipy.sparse import csr_array

    if not 0 <= as_number(min_overlap, "min_overlap") <= 1:
        raise ValueError(f"min_overlap must be from 0 to 1, got {min_overlap}")
    masks, boxes = (
        as_real_array(silhouettes, "silhouettes"),
        as_real_array(boxes_xyxy, "boxes_xyxy"),
    )
    if masks.ndim != 3:
        raise ValueError(f"silhouettes must have shape (patches, rows, cols), got {masks.shape}")
    m, rows, cols = masks.shape
    if boxes.shape != (m, 4) or not np.isfinite(boxes).all():
        raise ValueError(
            f"boxes_xyxy must be 4 finite numbers for each of the {m} silhouettes, "
            f"got shape {boxes.shape}"
        )
    require_memory(2 * masks.size + 24 * m**2, f"comparing {m:,} silhouettes", "keep the best")
    if masks.dtype.kind == "f" and not all(np.isin(mask, (0, 1)).all() for mask in masks):
        raise ValueError("silhouettes must be 0 or 1; threshold them, as in silhouettes > 0.5")
    masks = masks.astype(bool, copy=False)

    pixels = []
    for patch, (left, top, right, bottom) in enumerate(
        np.rint(boxes).clip(0, (cols, rows) * 2).astype(int)
    ):
        row, col = np.nonzero(masks[patch, top:bottom, left:right])
        if not len(row):
            raise ValueError(
                f"silhouette {patch} covers no pixel of its box, {boxes[patch].tolist()}"
            )
        pixels.append(((top + row) * cols + left + col).astype(np.int32))
    starts = np.cumsum([0, *map(len, pixels)], dtype=np.int32)
    membership = csr_array(
        (np.ones(starts[-1], bool), np.concatenate(pixels), starts), (m, rows * cols)
    )

    bits = np.packbits(masks.reshape(m, -1), axis=1)
    words = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)
    shared = np.array([np.bitwise_count(words & each).sum(axis=1) for each in words], float)
    overlaps = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
    graph = np.where(overlaps >= min_overlap, np.exp(5 * (overlaps - 1)), 0)
    np.fill_diagonal(graph, 0)
    return graph, membership
