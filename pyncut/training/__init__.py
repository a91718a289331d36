"""Training on labelled photos. The contour network needs PyTorch, the ``train`` extra."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pyncut._checks import as_count
from pyncut._grids import WORKING_PIXELS, fitted
from pyncut._image import as_image
from pyncut._runtime import Progress, make_context
from pyncut.contours.network import ContourModel
from pyncut.datasets import Sample
from pyncut.training.ranker import train_ranker

__all__ = ["train_contours", "train_ranker"]

#: The length of the run that made the shipped weights.
DEFAULT_STEPS = 50_000


def train_contours(
    samples: Iterable[Sample],
    *,
    n_steps: int = DEFAULT_STEPS,
    seed: int = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> ContourModel:
    """Train a contour network from nothing.

    Parameters
    ----------
    samples : iterable of pyncut.datasets.Sample
        Grey or RGB photos, each with one or more label images. All are held in memory, at the
        size at which `detect_contours` would see them.
    n_steps : int
        Each step learns from six random crops, and takes 0.05 to 0.15 s on two cores.
    seed : int
        Of the first weights and of the crops.
    checkpoint : path, optional
        A file that is written as training goes. If it exists, training resumes from it.
    n_threads : int, optional
        PyTorch's threads during the call.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    ContourModel
        To save, or to pass as `method` or `contours`.
    """
    if importlib.util.find_spec("torch") is None:
        raise ImportError("training needs PyTorch; in pyncut's folder, run: pip install '.[train]'")
    import torch

    from pyncut.training.crops import Example
    from pyncut.training.fit import fit

    n_steps, seed = as_count(n_steps, "n_steps"), as_count(seed, "seed", least=0)
    context = make_context(n_threads, progress)
    examples = []
    for sample in samples:
        image = as_image(sample.read_image(), "auto", None, context)
        _, rows, cols = grid = fitted(image.grid, WORKING_PIXELS)
        centres = np.ix_(
            (2 * np.arange(rows) + 1) * image.shape[0] // (2 * rows),
            (2 * np.arange(cols) + 1) * image.shape[1] // (2 * cols),
        )
        truths = sample.read_segmentations()
        if wrong := [labels.shape for labels in truths if labels.shape != image.shape]:
            raise ValueError(f"photo {sample.name} has shape {image.shape}, its labels {wrong[0]}")
        rgb = np.broadcast_to(image.pixels(grid, context)[0], (rows, cols, 3)).copy()
        examples.append(Example.from_arrays(rgb, [labels[centres] for labels in truths]))
    if not examples:
        raise ValueError("samples is empty; training needs at least one labelled photo")

    earlier_threads = torch.get_num_threads()
    torch.set_num_threads(context.n_threads)
    try:
        return fit(examples, n_steps, seed, Path(checkpoint) if checkpoint else None, progress)
    finally:
        torch.set_num_threads(earlier_threads)
