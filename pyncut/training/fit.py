"""The training loop of the contour network."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from pyncut._files import replacing
from pyncut.contours.network import ContourModel
from pyncut.training.crops import Example, random_crop
from pyncut.training.module import ContourModule, Muon

BATCH_SIZE = 6
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
WARM_UP_STEPS = 100
DECAY_SHARE = 0.6
BOUNDARY_WEIGHT = 2.0
CHECKPOINT_STEPS = 250


def fit(
    examples: Sequence[Example],
    n_steps: int,
    seed: int,
    checkpoint: Path | None,
    progress: Callable[[float], object] | None,
) -> ContourModel:
    """Train from nothing, or from `checkpoint` if that file exists."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        module = ContourModule()
    torch.nn.init.constant_(module.convolutions[-1].get_parameter("bias"), -2.5)
    kernels = [convolution.weight for convolution in module.convolutions[:-1]]
    others = [p for p in module.parameters() if not any(p is kernel for kernel in kernels)]
    optimizers = [
        Muon(kernels, LEARNING_RATE, WEIGHT_DECAY),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0.01, fused=True),
    ]
    parts: list[torch.nn.Module | torch.optim.Optimizer] = [module, *optimizers]

    first_step = 0
    data = (example.consensus.numpy().tobytes() for example in examples)
    run = [seed, n_steps, *map(zlib.crc32, data)]
    if checkpoint is not None and checkpoint.exists():
        first_step = _resume(checkpoint, run, parts)

    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # Others emulate it.
    for step in range(first_step, n_steps):
        rng = np.random.default_rng([seed, step])  # So a resumed run sees the same crops.
        chosen = rng.integers(len(examples), size=BATCH_SIZE)
        images, targets = zip(*(random_crop(examples[i], rng) for i in chosen), strict=True)
        with torch.autocast("cpu", enabled=has_bfloat16):
            logits = module(torch.stack(images))
        loss = functional.binary_cross_entropy_with_logits(
            logits.float(), torch.stack(targets), pos_weight=torch.tensor(BOUNDARY_WEIGHT)
        )
        module.zero_grad()
        torch.autograd.backward(loss)
        pace = min((step + 1) / WARM_UP_STEPS, 1, (n_steps - step) / (DECAY_SHARE * n_steps))
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * pace
            optimizer.step()

        if checkpoint is not None and (step + 1) % CHECKPOINT_STEPS == 0:
            with replacing(checkpoint) as temporary, temporary.open("wb") as file:
                states = [part.state_dict() for part in parts]
                torch.save({"run": run, "step": step + 1, "states": states}, file)
        if progress is not None:
            progress((step + 1) / n_steps)
    return module.export()


def _resume(
    checkpoint: Path, run: list[int], parts: Sequence[torch.nn.Module | torch.optim.Optimizer]
) -> int:
    """Restore the `parts` from a checkpoint of this `run`, and return the step that it reached."""
    with checkpoint.open("rb") as file:
        try:
            saved = torch.load(file, weights_only=True)
            if saved["run"] == run:
                for part, state in zip(parts, saved["states"], strict=True):
                    part.load_state_dict(state)
                return int(saved["step"])
        except MemoryError:
            raise
        except Exception as error:  # PyTorch has no one class of error for a damaged file.
            raise ValueError(
                f"{checkpoint} is damaged, or is no checkpoint; delete the file to start again"
            ) from error
    raise ValueError(
        f"{checkpoint} is from another run, with other photos, steps or seed; "
        "repeat that run to finish it, or delete the file"
    )
