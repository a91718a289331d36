"""The precision-recall chart, drawn with Pillow so that the command line needs no matplotlib."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

if TYPE_CHECKING:
    from pyncut.metrics import BoundaryScores

_COLOURS = ("#1f5fa8", "#d1492e", "#2a8a57", "#8250a8", "#b07d10")
_INK, _FAINT_INK, _GRID = "#222222", "#8a8a8a", "#dddddd"
_SCALE = 3  # Pillow's lines are jagged, so the chart is drawn larger and then shrunk.
_SIDE, _LEFT, _TOP, _RIGHT, _BOTTOM = (_SCALE * length for length in (600, 70, 50, 45, 60))


def equal_f_curves() -> Iterator[tuple[float, NDArray[np.float64], NDArray[np.float64]]]:
    """Yield F = 0.1 to 0.9, each with the recalls and precisions that give it."""
    for f in (np.arange(1, 10) / 10).tolist():
        recall = np.geomspace(f / (2 - f), 1, 100)
        yield f, recall, f * recall / (2 * recall - f)


def curve_points(scores: BoundaryScores) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return recall and precision, without the thresholds at which nothing is detected."""
    shown = scores.counts[..., 3].any(axis=0)
    return scores.recall[shown], scores.precision[shown]


def legend_entry(name: str, scores: BoundaryScores) -> str:
    return f"{name} (F = {scores.ods:.3f})"


def precision_recall(curves: Mapping[str, BoundaryScores], title: str) -> NDArray[np.uint8]:
    """Draw named curves, each with a dot at its best F, as an RGB picture."""
    chart = Image.new("RGB", (_LEFT + _SIDE + _RIGHT, _TOP + _SIDE + _BOTTOM), "white")
    draw = ImageDraw.Draw(chart)
    font = ImageFont.load_default(15 * _SCALE)

    def place(recall: ArrayLike, precision: ArrayLike) -> list[float]:
        points = np.column_stack([recall, np.subtract(1, precision)]) * _SIDE + (_LEFT, _TOP)
        return list(points.flat)

    def write(x: float, y: float, text: str, anchor: str, colour: str = _INK) -> None:
        left, top = place(x, y)
        draw.text((left, top), text, colour, font, anchor)

    for f, recall, precision in equal_f_curves():
        draw.line(place(recall, precision), _GRID, _SCALE)
        write(1.01, precision[-1], f"F {f:g}", "lm", _FAINT_INK)
    draw.rectangle(place([0, 1], [1, 0]), outline=_INK, width=_SCALE)
    for tick in (np.arange(11) / 10).tolist():
        draw.line(place([-0.008, 0], [tick, tick]), _INK, _SCALE)
        draw.line(place([tick, tick], [-0.008, 0]), _INK, _SCALE)
        write(-0.016, tick, f"{tick:g}", "rm")
        write(tick, -0.018, f"{tick:g}", "mt")
    write(0.5, -0.06, "Recall", "mt")
    write(-0.1, 1.04, "Precision", "lm")
    write(0.5, 1.04, title, "mm")

    for row, ((name, scores), colour) in enumerate(zip(curves.items(), itertools.cycle(_COLOURS))):
        if points := place(*curve_points(scores)):
            draw.line(points, colour, 2 * _SCALE, joint="curve")
        best = scores.best
        height = 0.04 * (len(curves) - row)
        for centre in (place(best.recall, best.precision), place(0.04, height)):
            draw.circle(centre, 5 * _SCALE, colour)
        write(0.06, height, legend_entry(name, scores), "lm")
    return np.asarray(chart.reduce(_SCALE))
