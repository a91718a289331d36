"""The ``.npz`` file of a `Masks`. docs/masks.md describes the format."""

from __future__ import annotations

import zipfile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyncut._files import read_array, replacing
from pyncut._io import PathLike
from pyncut.masks.edges import Shape, as_shape

FORMAT_VERSION = 1


class Parts(NamedTuple):
    """All that a `Masks` holds. csrc/masks/mask_set.hpp gives the meaning."""

    shape: Shape
    starts: NDArray[np.int32]
    regions: NDArray[np.int32]
    members: NDArray[np.uint64]
    scores: NDArray[np.float64]


def write_parts(path: PathLike, parts: Parts) -> None:
    rows, cols = parts.shape
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(
            file,
            format=np.int64(FORMAT_VERSION),
            shape=np.array(parts.shape, np.int64),
            run_lengths=np.diff(parts.starts, append=rows * cols).astype(np.int32),
            run_regions=parts.regions,
            members=parts.members,
            scores=parts.scores,
        )


def read_parts(archive: zipfile.ZipFile) -> Parts:
    """Read the arrays. `Masks` checks them against each other, as it does for any source."""
    shape = as_shape(read_array(archive, "shape", np.int64, 1), "its shape")
    lengths = read_array(archive, "run_lengths", np.int32, 1)
    if (lengths < 1).any() or lengths.sum(dtype=np.int64) != shape[0] * shape[1]:
        raise ValueError(f"its runs do not make up an image of shape {shape}")
    return Parts(
        shape,
        lengths.cumsum(dtype=np.int32) - lengths,
        read_array(archive, "run_regions", np.int32, 1),
        read_array(archive, "members", np.uint64, 2),
        read_array(archive, "scores", np.float64, 1),
    )
