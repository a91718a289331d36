"""Rows of features with known clusters."""

import numpy as np


def blobs(dims=2):
    """Return three clean blobs of 100 points, interleaved, and their labels."""
    truth = np.arange(300) % 3
    points = np.random.default_rng(0).normal(0, 0.5, (300, dims))
    return points + 8 * np.eye(3, dims)[truth], truth
