"""The contour network in PyTorch, and the optimizer for its kernels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from pyncut.contours.network import BLOCK, LAYERS, ContourModel, kernel_shapes


class ContourModule(nn.Module):
    """`LAYERS` with batch normalization, which `export` folds into the convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = [
            nn.Conv2d(
                n_in,
                n_out,
                layer.size,
                stride=layer.stride,
                padding=layer.dilation * (layer.size // 2),
                dilation=layer.dilation,
                bias=layer is LAYERS[-1],
            )
            for layer, (_, _, n_in, n_out) in zip(LAYERS, kernel_shapes(LAYERS), strict=True)
        ]
        self.norms = [nn.BatchNorm2d(layer.n_channels, momentum=0.02) for layer in LAYERS[:-1]]
        self.registered = nn.ModuleList([*self.convolutions, *self.norms])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """Map ``(n, 3, rows, cols)`` in [0, 1] to logits ``(n, 1, rows, cols)``."""
        blocks = functional.pixel_unshuffle(4 * images - 2, BLOCK)
        results = [blocks.contiguous(memory_format=torch.channels_last)]
        for layer, convolution, norm in zip(LAYERS, self.convolutions, self.norms, strict=False):
            values = norm(convolution(results[layer.source]))
            if layer.upsample:
                values = functional.interpolate(values, scale_factor=2)
            if layer.skip >= 0:
                values += results[layer.skip]
            results.append(values.relu_())
        return functional.pixel_shuffle(self.convolutions[-1](results[-1]), BLOCK)

    def export(self) -> ContourModel:
        self.eval()
        fused = [*map(fuse_conv_bn_eval, self.convolutions, self.norms), self.convolutions[-1]]
        self.train()
        kernels = [each.weight.detach().permute(2, 3, 1, 0).numpy().copy() for each in fused]
        biases = [each.get_parameter("bias").detach().numpy().copy() for each in fused]
        return ContourModel(LAYERS, tuple(kernels), tuple(biases))


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose step is made nearly orthogonal (Jordan et al. 2024).

    `torch.optim.Muon` takes no convolution kernels, and iterates in bfloat16, which most CPUs
    only emulate.
    """

    def __init__(self, kernels: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.05)
                x = kernel.grad.lerp(momentum, 0.95).flatten(1)
                x /= x.norm() + 1e-12
                for _ in range(5):  # A quintic that drives every singular value towards 1.
                    gram = x @ x.T
                    x = torch.addmm(x, 2.0315 * gram @ gram - 4.775 * gram, x, beta=3.4445)
                size = 0.2 * max(x.shape) ** 0.5  # Entries as large as those of an Adam step.
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(x.view(kernel.shape), alpha=group["lr"] * size)
