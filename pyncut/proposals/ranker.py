"""The random forest that predicts how well a mask overlaps some object."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._files import read_array, reading_archive, replacing
from pyncut._io import PathLike

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Ranker:
    """A trained ranker of object proposals, as ``pyncut train ranker`` makes it.

    The file is an ``.npz`` archive without pickles. It names the features that it reads, so it
    stays usable when more are added. docs/proposals.md describes the arrays.
    """

    feature_names: tuple[str, ...]
    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    features: NDArray[np.int32]
    values: NDArray[np.float32]

    def __post_init__(self) -> None:
        self._forest()  # It checks the trees.
        leaves = self.values[self.children == 0]
        if leaves.min() < 0 or leaves.max() > 1:
            raise ValueError("a leaf's value is not in [0, 1]")

    def __repr__(self) -> str:
        return f"Ranker({len(self.roots)} trees, {len(self.feature_names)} features)"

    def predict(
        self, features: Mapping[str, NDArray[Any]], context: _core.Context
    ) -> NDArray[np.float32]:
        """Return each mask's expected overlap, as a root mean square."""
        if unknown := sorted(set(self.feature_names) - set(features)):
            raise ValueError(f"the ranker reads features that are unknown here: {unknown}")
        rows = np.stack([features[name] for name in self.feature_names], axis=1, dtype=np.float32)
        return np.sqrt(self._forest().predict(rows, context))

    def save(self, path: PathLike) -> None:
        """Write the ranker. The file appears only once it is complete."""
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(
                file,
                format=np.int64(FORMAT_VERSION),
                feature_names=np.frombuffer(" ".join(self.feature_names).encode(), np.uint8),
                roots=self.roots,
                children=self.children,
                features=self.features,
                values=self.values,
            )

    @classmethod
    def load(cls, path: PathLike) -> Ranker:
        """Read a file that `save` wrote. A damaged or foreign one raises ValueError."""
        with reading_archive(path, "ranker", FORMAT_VERSION) as archive:
            names = read_array(archive, "feature_names", np.uint8, 1).tobytes().decode()
            return cls(
                tuple(names.split()),
                read_array(archive, "roots", np.int32, 1),
                read_array(archive, "children", np.int32, 1),
                read_array(archive, "features", np.int32, 1),
                read_array(archive, "values", np.float32, 1),
            )

    def _forest(self) -> _core.Forest:
        arrays = self.roots, self.children, self.features, self.values
        return _core.Forest(*arrays, len(self.feature_names))


@functools.cache
def shipped_ranker() -> Ranker:
    return Ranker.load(Path(__file__).with_name("voc2007.npz"))
