"""Candidates from the hierarchy alone: its regions, and unions of two or three of them."""

from __future__ import annotations

import numpy as np

from pyncut.proposals.mosaic import Mosaic, Pool, colour_distances
from pyncut.proposals.sweeps import Layer

# Chosen on VOC 2007 train: the finest cuts whose regions are joined in twos and threes.
_PAIRS, _TRIPLES, _PARTED = 250, 50, 30
_ALIKE = 0.25  # The sum of the differences in red, green and blue.


def hierarchy_unions(mosaic: Mosaic) -> Pool:
    parts = [_regions(mosaic)]
    counts = np.unique(np.geomspace(3, _PAIRS, 16).astype(int).clip(max=mosaic.n_tiles))
    for count in counts:
        layer = Layer.of(mosaic, count)
        regions = mosaic.ranges(layer.firsts[:-1], layer.firsts[1:])
        node_of = layer.node_of
        touch = np.zeros((count, count), bool)
        touch[node_of[mosaic.links.tails], node_of[mosaic.links.heads]] = True
        np.fill_diagonal(touch, False)
        groups = [np.nonzero(np.triu(touch))]
        if count <= _TRIPLES:
            groups.append(np.nonzero(np.triu(touch[:, :, None] & touch[:, None, :], 1)))
        if count <= _PARTED:
            # An object behind another is seen as parts that do not touch, but are alike.
            alike = colour_distances(layer.colours, layer.colours) < _ALIKE
            groups.append(np.nonzero(np.triu(alike & (touch @ touch) & ~touch, 1)))
        parts += [np.bitwise_or.reduce(regions[np.array(group)]) for group in groups]
    return np.vstack(parts)


def _regions(mosaic: Mosaic) -> Pool:
    """Return the tiles, and what each merge makes: all between the nearest later merges."""
    closers = np.pad(mosaic.closers, 1, constant_values=np.iinfo(np.int32).max)
    later = closers > closers[1:-1, None]
    before = np.tril(later)[:, ::-1].argmax(axis=1)
    tiles = np.arange(mosaic.n_tiles)
    begins = np.append(tiles, mosaic.n_tiles - before)
    return mosaic.ranges(begins, np.append(tiles + 1, np.triu(later, 2).argmax(axis=1)))
