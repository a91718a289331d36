"""Small operations on label images."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def label_boundaries(labels: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark each pixel that differs from its right, lower or lower-right neighbour.

    This is the BSDS convention: a boundary lies on the pixel above or to the left of it.
    """
    padded = np.pad(labels, ((0, 1), (0, 1)), mode="edge")
    differs: NDArray[np.bool_] = labels != padded[1:, 1:]
    differs |= labels != padded[:-1, 1:]
    differs |= labels != padded[1:, :-1]
    return differs
