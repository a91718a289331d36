"""Random training crops: turned, scaled, recoloured and degraded views of labelled photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch.nn import functional

from pyncut._labels import label_boundaries

CROP_SIDE = 192

#: People draw the same outline a pixel or two apart, so a boundary is a ridge of this width.
RIDGE_SIGMA = 1.2


@dataclass(frozen=True)
class Example:
    """A photo with its targets. Target ``[r, c]`` describes the corner at ``(r + .5, c + .5)``."""

    image: torch.Tensor  # (3, rows, cols), in [0, 1]
    consensus: torch.Tensor  # (1, rows, cols): the mean ridge of all the segmentations
    regions: torch.Tensor  # (rows, cols): the first segmentation, numbered from 0
    outlines: torch.Tensor  # (1, rows, cols): the ridge of that segmentation alone

    @classmethod
    def from_arrays(
        cls, rgb: NDArray[np.float32], segmentations: Sequence[NDArray[np.integer]]
    ) -> Example:
        ridges = torch.from_numpy(np.stack([_ridge(labels) for labels in segmentations]))
        regions = np.unique(segmentations[0], return_inverse=True)[1].reshape(rgb.shape[:2])
        return cls(
            torch.from_numpy(rgb).permute(2, 0, 1).contiguous(),
            ridges.mean(dim=0, keepdim=True),
            torch.from_numpy(regions.astype(np.int32)),
            ridges[:1].clone(),
        )


def _ridge(labels: NDArray[np.integer]) -> NDArray[np.float32]:
    boundary = label_boundaries(labels)
    if not boundary.any():
        return np.zeros(labels.shape, np.float32)
    distance = ndimage.distance_transform_edt(~boundary)
    return np.asarray(np.exp(-0.5 * np.minimum(distance / RIDGE_SIGMA, 8) ** 2), np.float32)


def random_crop(example: Example, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Return an image ``(3, side, side)`` in [0, 1] and its target ``(1, side, side)``."""
    # A few crops are regions painted flat. They keep drawings, cells and noisy phantoms familiar,
    # and they are the only examples whose boundaries are exact to the pixel.
    painted = rng.random() < 0.07
    if painted:
        image, target = _painting(example, rng)
    else:
        image, target = example.image, example.consensus
    image, target = _warp(image, target, rng)
    image = _recolour(image, rng)
    if rng.random() < (0.7 if painted else 0.15):
        n_channels = 1 if torch.equal(image[0], image[1]) else 3
        noise = rng.standard_normal((n_channels, CROP_SIDE, CROP_SIDE), dtype=np.float32)
        image = image + torch.from_numpy(noise) * (0.2 * rng.random() ** 2)
    return image.clamp(0, 1), target


def _painting(example: Example, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Paint the example's regions, or scattered shapes: in many colours, in two, or as lines."""
    regions, outlines = example.regions.numpy(), example.outlines
    if scattered := rng.random() < 0.5:
        regions = _scattered_shapes(rng)
        outlines = torch.from_numpy(_ridge(regions))[None]
    style = rng.random()
    if style < 0.15:
        regions = label_boundaries(regions).astype(np.int32)
    elif scattered and style < 0.6:
        regions = np.minimum(regions, 1)
        outlines = torch.from_numpy(_ridge(regions))[None]
    palette = rng.random((3, regions.max() + 1), dtype=np.float32)
    return torch.from_numpy(palette[:, regions]), outlines


def _scattered_shapes(rng: np.random.Generator) -> NDArray[np.int32]:
    """Return the labels of ellipses and boxes of about one size, on a ground of 0."""
    side = 4 * CROP_SIDE // 3
    labels = np.zeros((side, side), np.int32)
    size, power = np.exp(rng.uniform(np.log(3), np.log(40))), rng.choice([2, 2, 16])
    for label in range(1, 2 + int(rng.uniform(0, 0.1) * (side / max(size, 7)) ** 2)):
        centre, radii = rng.uniform(0, side, 2), size * np.exp(rng.uniform(-0.25, 0.25, 2))
        down, across = ((np.arange(side) - centre[:, None]) / radii[:, None]) ** power
        labels[down[:, None] + across < 1] = label
    return labels


def _warp(
    image: torch.Tensor, target: torch.Tensor, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Sample both through one random affine map, in (x, y) order as `grid_sample` wants."""
    upright = rng.random() < 0.6
    angle = 0.0 if upright else rng.integers(4) * np.pi / 2
    zoom = np.array([rng.choice([-1.0, 1.0]), 1.0])
    if rng.random() < 0.75:  # The rest stay on the pixel grid, as sharp as real input.
        angle += rng.uniform(-1, 1) * (0.25 if upright else np.pi / 4)
        zoom *= np.exp(rng.uniform(-0.4, 0.45) + rng.uniform(-0.12, 0.12, 2))
    matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom

    size = np.array(image.shape[:0:-1])
    margin = np.minimum(0.35 * CROP_SIDE * np.abs(zoom), size / 2)
    centre = np.floor(rng.uniform(margin, size - margin))
    steps = torch.arange(CROP_SIDE, dtype=torch.float32) - (CROP_SIDE - 1) / 2
    points = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)

    def sample(source: torch.Tensor, shift: float) -> torch.Tensor:
        linear = torch.tensor(2 * matrix.T / size, dtype=torch.float32)
        origin = torch.tensor(2 * (centre - shift) / size - 1, dtype=torch.float32)
        grid = (points + shift) @ linear + origin
        return functional.grid_sample(
            source[None], grid[None], padding_mode="reflection", align_corners=False
        )[0]

    return sample(image, 0.0), sample(target, 0.5)


def _recolour(image: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    luma = np.tile([0.299, 0.587, 0.114], (3, 1))
    if rng.random() < 0.1:
        grey = torch.tensordot(torch.tensor(luma[:1], dtype=torch.float32), image, dims=1)
        image = grey.expand(3, -1, -1)
    else:
        mixing = luma + np.exp(rng.uniform(-0.5, 0.4)) * (np.eye(3) - luma)
        mixing *= np.exp(rng.uniform(-0.1, 0.1, (3, 1)))
        if rng.random() < 0.25:
            mixing = rng.permutation(mixing)
        image = torch.tensordot(torch.tensor(mixing, dtype=torch.float32), image, dims=1)
    image = image.clamp(min=1e-4) ** float(np.exp(rng.uniform(-0.35, 0.35)))
    return (image - 0.5) * float(np.exp(rng.uniform(-0.35, 0.25))) + rng.uniform(0.42, 0.58)
