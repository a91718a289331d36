"""What the ranker knows of a mask. docs/proposals.md defines each feature."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut._image import opponent
from pyncut.proposals.mosaic import FLOOR, Floats, Mosaic, Pool, colour_distances, parting_cost

Features = dict[str, NDArray[Any]]

_LOW_CUTS = (5, 10, 20, 40)  # Percent of the largest cost.
_WEAK_LEVELS = (5, 10, 20, 40)
_SIDES = ("left", "top", "right", "bottom")
_COLOURS = ("lightness", "redness", "yellowness")
_TINY = 1e-9


def describe(mosaic: Mosaic, pool: Pool, context: _core.Context) -> Features:
    """Return every feature by name. Lengths and areas are shares of the picture's."""
    grey = _grey(mosaic.colours)
    textons, gradient = _textons(grey)
    cues = _tile_cues(mosaic, gradient)
    inner, total = _inner_sums(mosaic, pool, cues, context)
    outer = _outer_sums(mosaic, pool, cues, context)
    return (
        _graph(inner, total, outer)
        | _region(mosaic, pool, inner, context)
        | _histograms(mosaic, pool, textons, grey, context)
        | _outline(inner, outer)
        | _interior(inner, total)
    )


def _grey(colours: Floats) -> Floats:
    return np.asarray((colours[..., 0] + colours[..., 1] + colours[..., 2]) / 3)


def _inner_sums(
    mosaic: Mosaic, pool: Pool, cues: Features, context: _core.Context
) -> tuple[Features, dict[str, float]]:
    """Return what adds up over a mask's pixels, and over the whole picture."""
    down, right = map(parting_cost, mosaic.edge_strengths)
    down, right = np.pad(down, [(1, 1), (0, 0)]), np.pad(right, [(0, 0), (1, 1)])
    degrees = down[1:] + down[:-1] + right[:, 1:] + right[:, :-1]
    flat, areas = mosaic.tiles.ravel(), mosaic.areas
    y, x = np.indices(mosaic.tiles.shape, float)
    maps = {"x": x, "y": y, "xx": x * x, "xy": x * y, "yy": y * y}
    maps |= {"degree": degrees, "contour": mosaic.contours}
    table = {name: np.bincount(flat, values.ravel()) for name, values in maps.items()}
    table |= {name: areas * values for name, values in cues.items()}
    table |= dict(zip(_SIDES, mosaic.frame.T, strict=True))
    links = mosaic.links
    table["levels"] = np.bincount(links.tails, mosaic.link_levels * mosaic.lengths, mosaic.n_tiles)
    table["area"] = areas
    sums = _core.region_sums(pool, np.column_stack(list(table.values())), context)
    return dict(zip(table, sums.T, strict=True)), {name: each.sum() for name, each in table.items()}


def _tile_cues(mosaic: Mosaic, gradient: Floats) -> Features:
    """Return what is known of each tile's superpixel."""
    colours = mosaic.superpixel_means(mosaic.colours)
    red, green, blue = colours.T
    cues = {
        "lightness": (red + green + blue) / 3,
        "redness": red - green,
        "yellowness": (red + green) / 2 - blue,
    }
    cues["square"] = sum(cue**2 for cue in cues.values())
    # How far a colour is from those along the frame, but for the bottom, where objects often are.
    border = opponent(np.vstack([mosaic.colours[:, 0], mosaic.colours[0], mosaic.colours[:, -1]]))
    samples = border[:: -(-len(border) // 48)]
    is_first = np.append(True, mosaic.closers >= 0)  # Of its superpixel's tiles.
    distances = colour_distances(opponent(colours[is_first]), samples)
    cues["rarity"] = np.sort(distances, axis=1)[:, :5].mean(axis=1)[is_first.cumsum() - 1]
    cues["gradient"] = mosaic.superpixel_means(gradient[..., None])[:, 0]
    cues["depth"] = _depths(mosaic)
    return cues


def _depths(mosaic: Mosaic) -> NDArray[np.float64]:
    """Return the least sum of levels on a way from each tile to the frame, but for its bottom."""
    from scipy.sparse import csgraph, csr_array

    ends = mosaic.links.tails, mosaic.links.heads
    graph = csr_array((mosaic.link_levels + _TINY, ends), (mosaic.n_tiles, mosaic.n_tiles))
    starts = np.flatnonzero(mosaic.frame[:, :3].any(axis=1))
    return np.asarray(csgraph.dijkstra(graph, indices=starts, min_only=True))


def _outer_sums(mosaic: Mosaic, pool: Pool, cues: Features, context: _core.Context) -> Features:
    """Return what adds up over the cracks between a mask and the rest."""
    links, strengths, lengths = mosaic.links, mosaic.crack_strengths, mosaic.lengths
    costs, levels = parting_cost(strengths), mosaic.link_levels
    table = {"length": lengths, "cost": mosaic.weights, "contour": links.sums(strengths)}
    for percent in _LOW_CUTS:
        table[f"low_{percent}"] = links.sums(costs < percent / 100 * (1 + FLOOR))
    for percent in _WEAK_LEVELS:
        table[f"weak_{percent}"] = lengths * (levels < percent / 100)
    for name, heading in [("bottom", 0), ("top", 1)]:
        table[name] = links.sums(mosaic.crack_headings == heading)
        table[f"{name}_contour"] = links.sums(strengths * (mosaic.crack_headings == heading))
    steps = [cues[name][links.tails] - cues[name][links.heads] for name in _COLOURS]
    table["level"] = lengths * levels
    table["colour_step"] = lengths * np.abs(steps).sum(axis=0)
    for name, cue in [
        ("lightness", cues["lightness"]),
        ("depth", cues["depth"]),
        ("texture", np.log(cues["gradient"] + 0.003)),
    ]:
        table[f"{name}_step"] = lengths * (cue[links.tails] - cue[links.heads])
    stacked = np.column_stack(list(table.values())).astype(np.float32)
    sums = _core.link_sums(pool, links.compiled(), levels, stacked, context)
    return dict(zip([*table, "least", "largest"], sums.T, strict=True))


def _graph(inner: Features, total: dict[str, float], outer: Features) -> Features:
    cut, length, volume = outer["cost"], np.maximum(outer["length"], 1), inner["degree"]
    features = {
        "cut": cut / np.sqrt(total["area"]),
        "ratio_cut": cut / length,
        "normalized_cut": cut / (volume + _TINY) + cut / (total["degree"] - volume + _TINY),
        "unbalanced_cut": np.minimum(cut / np.maximum(volume - cut, _TINY), 1e4),
    }
    return features | {
        f"low_cut_{percent}": outer[f"low_{percent}"] / length for percent in _LOW_CUTS
    }


def _region(mosaic: Mosaic, pool: Pool, inner: Features, context: _core.Context) -> Features:
    traced = _core.trace_outlines(pool, mosaic.tiles, mosaic.n_tiles, context).T
    left, top, right, bottom, length, n_pieces, n_holes, convex_area, curvature = traced
    rows, cols = mosaic.tiles.shape
    side, area = np.sqrt(rows * cols), inner["area"]
    x, y = inner["x"] / area, inner["y"] / area
    xx, xy, yy = inner["xx"] / area - x * x, inner["xy"] / area - x * y, inner["yy"] / area - y * y
    spread = np.hypot((xx - yy) / 2, xy)
    major, minor = (4 * np.sqrt(((xx + yy) / 2 + sign * spread).clip(0)) for sign in (1, -1))
    return {
        "area": area / side**2,
        "centroid_x": (x + 0.5) / cols,
        "centroid_y": (y + 0.5) / rows,
        "left": left / cols,
        "top": top / rows,
        "width": (right - left) / cols,
        "height": (bottom - top) / rows,
        "major_axis": major / side,
        "minor_axis": minor / side,
        "eccentricity": np.sqrt(2 * spread / np.maximum((major / 4) ** 2, _TINY)).clip(max=1),
        "orientation": np.arctan2(2 * xy, yy - xx) / 2,
        "convex_area": convex_area / side**2,
        "euler_number": n_pieces - n_holes,
        "equivalent_diameter": np.sqrt(4 * area / np.pi) / side,
        "solidity": area / convex_area,
        "extent": area / ((right - left) * (bottom - top)),
        "perimeter": length / side,
        "centre_distance": np.hypot(x + 0.5 - cols / 2, y + 0.5 - rows / 2) / side,
        "curvature": curvature,
        "convexity": area / convex_area,
        "n_pieces": n_pieces,
        "bottom": bottom / rows,
        "aspect": (right - left) / (bottom - top),
        "compactness": length / np.sqrt(area),
    }


def _histograms(
    mosaic: Mosaic, pool: Pool, textons: NDArray[np.uint8], grey: Floats, context: _core.Context
) -> Features:
    bins = (mosaic.colours * 5.999).astype(np.uint8)
    features = {}
    for name, codes, share in [
        ("texton", textons, 1 / 300),
        ("brightness", np.rint(255 * grey).astype(np.uint8), 1 / 256),
        ("colour", 36 * bins[..., 0] + 6 * bins[..., 1] + bins[..., 2], 1 / 100),
    ]:
        found = _core.compare_histograms(pool, mosaic.tiles, mosaic.n_tiles, codes, share, context)
        features[f"{name}_contrast"], features[f"{name}_count"] = found.T
    return features


def _outline(inner: Features, outer: Features) -> Features:
    length, side = np.maximum(outer["length"], 1), np.sqrt(inner["area"])
    level, on_frame = outer["level"] / length, sum(inner[name] for name in _SIDES)
    steps = (f"{name}_step" for name in ("colour", "lightness", "depth", "texture"))
    return {
        **{f"outline_{name}": outer[name] / length for name in ("contour", "level", *steps)},
        **{f"weak_outline_{each}": outer[f"weak_{each}"] / length for each in _WEAK_LEVELS},
        "least_outline_level": outer["least"],
        "largest_inner_level": outer["largest"],
        "level_contrast": level / (outer["largest"] + 0.02),
        "inner_level": inner["levels"] / length - level,
        "weak_length": outer["weak_10"] / side,
        "cut_per_side": outer["cost"] / side,
        "contour_per_side": outer["contour"] / side,
        "top_contour": outer["top_contour"] / np.maximum(outer["top"], 1),
        "bottom_contour": outer["bottom_contour"] / np.maximum(outer["bottom"], 1),
        "horizontal_outline": (outer["top"] + outer["bottom"]) / length,
        "frame_share": on_frame / (on_frame + outer["length"]),
    }


def _interior(inner: Features, total: dict[str, float]) -> Features:
    area = inner["area"]
    features = {name: inner[name] / area for name in (*_COLOURS, "depth", "rarity")}
    variance = inner["square"] / area - sum(features[name] ** 2 for name in _COLOURS)
    features["colour_deviation"] = np.sqrt(variance.clip(0))
    features["inner_contour"] = inner["contour"] / area
    for name in ("gradient", "depth", "rarity", "contour"):
        share, due = inner[name] / (total[name] + _TINY), area / total["area"]
        features[f"relative_{name}"], features[f"excess_{name}"] = share / due, share - due
    return features | {f"{side}_contact": inner[side] / total[side] for side in _SIDES}


def _textons(grey: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """Give each pixel one of 64 codes, by 8 directions and 4 sizes of its gradient and the sign
    of its Laplacian. Also return the gradient's size."""
    padded = np.pad(grey, 1, mode="edge")
    left, up, right, down = padded[1:-1, :-2], padded[:-2, 1:-1], padded[1:-1, 2:], padded[2:, 1:-1]
    across, along = np.abs(right - left), np.abs(down - up)
    size = across + along
    bits = [right > left, down > up, across > along, left + up + right + down > 4 * grey]
    codes = np.zeros(grey.shape, np.uint8)
    for worth, flags in zip(
        (1, 2, 4, 8, 16, 16, 16), bits + [size > limit for limit in (0.02, 0.06, 0.18)], strict=True
    ):
        codes += flags * np.uint8(worth)
    return codes, size
