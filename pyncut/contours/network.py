"""The contour network as data: its layers, its weights and their file.

Training builds a PyTorch module from `LAYERS`, and detection walks the same table with the C++
convolution, so the architecture is written down once.
"""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._files import replacing

FORMAT_VERSION = 1

#: The network reads 2 x 2 blocks of RGB pixels as 12 channels, and writes 4 logits per block.
BLOCK = 2
INPUT_CHANNELS = 3 * BLOCK * BLOCK

#: The coarsest layers see one value per this many pixels; inputs are padded to a multiple of it.
COARSEST_STRIDE = 16

_MAX_DILATION = 64  # The most that the C++ convolution accepts.


class Layer(NamedTuple):
    """``relu(convolve(source) + skip)``, where both name earlier results and 0 is the input.

    With `upsample`, each value of the convolution is repeated 2 x 2 before the sum. The last
    layer has no ReLU.
    """

    source: int
    n_channels: int
    size: int = 3
    stride: int = 1
    dilation: int = 1
    skip: int = -1
    upsample: bool = False


#: A U-shaped residual network. Row i gives result i + 1; the comments give the resolution.
LAYERS = (
    Layer(0, 32),  # 1/2
    Layer(1, 16, size=1),
    Layer(1, 32, stride=2),  # 1/4
    Layer(3, 32),
    Layer(4, 32, skip=3),
    Layer(5, 64, stride=2),  # 1/8
    Layer(6, 64),
    Layer(7, 64, skip=6),
    Layer(8, 64, stride=2),  # 1/16
    Layer(9, 64),
    Layer(10, 64, dilation=2, skip=9),
    Layer(11, 64, dilation=3),
    Layer(12, 64, skip=11),
    Layer(13, 64, size=1, skip=8, upsample=True),  # 1/8
    Layer(14, 64),
    Layer(15, 32, size=1, skip=5, upsample=True),  # 1/4
    Layer(16, 32),
    Layer(17, 16, size=1, skip=2, upsample=True),  # 1/2
    Layer(18, 16),
    Layer(19, BLOCK * BLOCK),
)


def kernel_shapes(layers: tuple[Layer, ...]) -> list[tuple[int, int, int, int]]:
    """Return each layer's ``(rows, cols, channels in, channels out)``."""
    widths = [INPUT_CHANNELS, *(layer.n_channels for layer in layers)]
    return [(layer.size, layer.size, widths[layer.source], layer.n_channels) for layer in layers]


@dataclass(frozen=True, eq=False)
class ContourModel:
    """A trained contour network, as `pyncut train contours` makes it.

    The file is an ``.npz`` archive without pickles. It holds its own table of layers, so it stays
    readable when the shipped architecture changes.
    """

    layers: tuple[Layer, ...]
    kernels: tuple[NDArray[np.float32], ...]
    biases: tuple[NDArray[np.float32], ...]

    def __repr__(self) -> str:
        n_weights = sum(array.size for array in self.kernels + self.biases)
        return f"ContourModel({len(self.layers)} layers, {n_weights:,} weights)"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its kernels rounded to ``float16``."""
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(
                file,
                format=FORMAT_VERSION,
                layers=np.array(self.layers, dtype=np.int32),
                kernels=np.concatenate([k.ravel() for k in self.kernels]).astype(np.float16),
                biases=np.concatenate(self.biases),
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> ContourModel:
        """Read a model that `save` wrote."""
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as archive:
                version = int(archive["format"])
                if version != FORMAT_VERSION:
                    raise ValueError(f"it has format {version}; upgrade pyncut to read it")
                layers = tuple(Layer._make(row) for row in archive["layers"].tolist())
                _check_layers(layers)
                shapes = kernel_shapes(layers)
                kernels = _unpack(archive["kernels"], shapes)
                biases = _unpack(archive["biases"], [shape[-1:] for shape in shapes])
        except (LookupError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"model {path} is not a usable contour model: {error}") from error
        return cls(layers, kernels, biases)


def _check_layers(layers: tuple[Layer, ...]) -> None:
    """Refuse a table that cannot turn every padded picture into a map of the same size."""
    forms = [(INPUT_CHANNELS, BLOCK)]  # Of each result: its channels, and its pixels per value.
    for number, layer in enumerate(layers, start=1):
        if not (0 <= layer.source < number and -1 <= layer.skip < number):
            raise ValueError(f"layer {number} reads a result that does not come before it")
        if min(layer.n_channels, layer.size, layer.stride) < 1 or layer.size % 2 == 0:
            raise ValueError(f"layer {number} needs channels, a stride and an odd size: {layer}")
        if not 1 <= layer.dilation <= _MAX_DILATION:
            raise ValueError(f"layer {number} needs a dilation from 1 to {_MAX_DILATION}")
        if number < len(layers) and layer.n_channels % _core.SIMD_PADDING:
            raise ValueError(f"layer {number} needs a multiple of {_core.SIMD_PADDING} channels")
        stride = forms[layer.source][1] * layer.stride
        forms.append((layer.n_channels, stride // 2 if layer.upsample else stride))
        if COARSEST_STRIDE % stride or forms[-1][1] < 1:
            raise ValueError(
                f"the resolution of layer {number} is none of 1 to 1/{COARSEST_STRIDE}"
            )
        if layer.skip >= 0 and forms[layer.skip] != forms[-1]:
            raise ValueError(f"layer {number} differs from its skip link in width or resolution")
    if forms[-1] != (BLOCK * BLOCK, BLOCK):
        raise ValueError("its last layer does not give one value per pixel")


def _unpack(
    flat: NDArray[np.floating], shapes: Sequence[tuple[int, ...]]
) -> tuple[NDArray[np.float32], ...]:
    if not np.isfinite(flat).all():
        raise ValueError("its weights are not finite")
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    pieces = np.split(flat.astype(np.float32), ends[:-1])
    return tuple(piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True))
