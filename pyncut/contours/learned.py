"""Contours from the convolutional network, run by the C++ core."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.contours.network import BLOCK, COARSEST_STRIDE, ContourModel


@functools.cache
def shipped_model() -> ContourModel:
    return ContourModel.load(Path(__file__).with_name("bsds500.npz"))


def predict(
    model: ContourModel, pixels: NDArray[np.float32], context: _core.Context
) -> NDArray[np.float32]:
    """Return the soft map of a ``(rows, cols, 1 or 3)`` picture with values in [0, 1]."""
    rows, cols, _ = pixels.shape
    margins = ((0, -rows % COARSEST_STRIDE), (0, -cols % COARSEST_STRIDE), (0, 0))
    padded = np.pad(np.broadcast_to(4 * pixels - 2, (rows, cols, 3)), margins, mode="symmetric")
    n_down, n_across = padded.shape[0] // BLOCK, padded.shape[1] // BLOCK
    blocks = padded.reshape(n_down, BLOCK, n_across, BLOCK, 3).transpose(0, 2, 4, 1, 3)

    results = {0: blocks.reshape(1, n_down, n_across, -1).astype(np.float32, copy=False)}
    for done, (layer, kernel, bias) in enumerate(
        zip(model.layers, model.kernels, model.biases, strict=True), start=1
    ):
        remaining = model.layers[done:]
        if spare := -layer.n_channels % _core.SIMD_PADDING:
            kernel, bias = np.pad(kernel, [(0, 0)] * 3 + [(0, spare)]), np.pad(bias, (0, spare))
        results[done] = _core.convolve(
            results[layer.source],
            kernel,
            bias,
            results.get(layer.skip),
            layer.stride,
            layer.dilation,
            bool(layer.upsample),
            bool(remaining),
            context,
        )
        needed = {done, *(index for later in remaining for index in (later.source, later.skip))}
        results = {index: result for index, result in results.items() if index in needed}
        context.report(done / len(model.layers))

    logits = results[len(model.layers)][0, :, :, : BLOCK * BLOCK]
    logits = logits.reshape(n_down, n_across, BLOCK, BLOCK).transpose(0, 2, 1, 3)
    logits = logits.reshape(padded.shape[:2])[:rows, :cols]
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))), np.float32)
