"""Figures of results. They need matplotlib: the ``plot`` extra."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _curves, _draw
from pyncut._checks import as_count, as_real_array
from pyncut._sheet import contact_sheet
from pyncut.masks import Masks
from pyncut.metrics import BoundaryScores, ProposalScores
from pyncut.spectral.embedding import Embedding

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["contours", "eigenvectors", "masks", "precision_recall", "recall", "segments"]

_PANEL_INCHES = 2.6


def eigenvectors(
    embedding: Embedding,
    shape: tuple[int, ...] | None = None,
    *,
    n_vectors: int | None = None,
    n_columns: int = 4,
) -> Figure:
    """Show each eigenvector as a picture under its eigenvalue: blue below zero, red above.

    Parameters
    ----------
    embedding : Embedding
        The result of `pyncut.spectral_embedding`.
    shape : tuple of int, optional
        The grid on which the nodes lie; by default that of the graph. A volume shows its middle
        plane. Without a grid, each vector is drawn against the node number.
    n_vectors : int, optional
        Show only the first ones.
    n_columns : int
        Panels in a row.

    Returns
    -------
    matplotlib.figure.Figure
    """
    pyplot = _pyplot()
    from matplotlib.colors import LinearSegmentedColormap

    n_nodes, count = embedding.vectors.shape
    if n_vectors is not None:
        count = min(count, as_count(n_vectors, "n_vectors"))
    n_columns = min(count, as_count(n_columns, "n_columns"))
    grid = tuple(shape if shape is not None else embedding.grid_shape or (n_nodes,))
    if math.prod(grid) != n_nodes:
        raise ValueError(f"shape must hold the {n_nodes} nodes of the embedding, got {grid}")

    n_rows = math.ceil(count / n_columns)
    aspect = float(np.clip(grid[-2] / grid[-1], 0.25, 2)) if len(grid) > 1 else 0.7
    size = (n_columns * _PANEL_INCHES, n_rows * (aspect * _PANEL_INCHES + 0.3))
    figure: Figure = pyplot.figure(figsize=size, layout="constrained")
    colours = LinearSegmentedColormap.from_list("signed", _draw.DIVERGING / 255)
    for index in range(count):
        ax = figure.add_subplot(n_rows, n_columns, index + 1)
        ax.set_title(f"$\\lambda_{{{index}}}$ = {embedding.values[index]:.3g}", fontsize="medium")
        vector = _draw.middle_plane(embedding.vectors[:, index].reshape(grid), grid)
        if vector.ndim == 1:
            ax.plot(vector, ".", markersize=3)
            ax.axhline(0, color="0.7", linewidth=0.8)
        else:
            _show(ax, _draw.signed_unit(vector), cmap=colours, vmin=-1, vmax=1)
    return figure


def segments(image: ArrayLike, labels: ArrayLike, ax: Axes | None = None) -> Axes:
    """Show segments over their image, as ``pyncut segment`` draws them.

    Parameters
    ----------
    image : array_like of shape (rows, cols) or (rows, cols, channels)
        Grey, RGB or RGBA, of any real dtype and range.
    labels : array_like of int, shape (rows, cols)
        Pixels labelled 0 lie outside the mask, and are dimmed.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    return _show(ax, _draw.overlay(image, labels))


def contours(map: ArrayLike, ax: Axes | None = None) -> Axes:
    """Show a contour map as ink on white, the strongest contour in black.

    Parameters
    ----------
    map : array_like of shape (rows, cols)
        The result of `pyncut.detect_contours`, or the ``contours`` of a hierarchy.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    strengths = as_real_array(map, "map")
    if strengths.ndim != 2:
        raise ValueError(f"map must have shape (rows, cols), got {strengths.shape}")
    strongest = float(strengths.max(where=np.isfinite(strengths), initial=0))
    return _show(ax, strengths, cmap="gray_r", vmin=0, vmax=strongest or 1)


def precision_recall(
    scores: BoundaryScores | Mapping[str, BoundaryScores], ax: Axes | None = None
) -> Axes:
    """Draw precision-recall curves over lines of equal F, each with a dot at its best F.

    Parameters
    ----------
    scores : BoundaryScores, or a mapping from names to them
        Results of `pyncut.metrics.boundary_benchmark`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    named = scores if isinstance(scores, Mapping) else {"boundaries": scores}
    if not all(isinstance(each, BoundaryScores) for each in named.values()):
        raise TypeError(f"scores must be BoundaryScores, or a dict of them, got {scores!r}")
    if ax is None:
        ax = _pyplot().figure(figsize=(5, 5), layout="constrained").add_subplot()
    for _, recalls, precisions in _curves.equal_f_curves():
        ax.plot(recalls, precisions, color="0.87", linewidth=0.8)
    for name, each in named.items():
        [curve] = ax.plot(*_curves.curve_points(each), label=_curves.legend_entry(name, each))
        ax.plot(each.best.recall, each.best.precision, "o", color=curve.get_color(), clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", aspect="equal")
    ax.legend(loc="lower left")
    return ax


def masks(
    image: ArrayLike | None,
    masks: Masks,
    ax: Axes | None = None,
    *,
    n_masks: int = 20,
    n_columns: int = 4,
) -> Axes:
    """Show the first masks side by side, each outlined on its image, above its rank and score.

    Parameters
    ----------
    image : array_like of shape (rows, cols) or (rows, cols, channels), or None
        Grey, RGB or RGBA, of any real dtype and range. Without one, the masks are silhouettes.
    masks : Masks
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.
    n_masks, n_columns : int
        The most to show, and the most in a row.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(masks, Masks):
        raise TypeError(f"masks must be Masks, got {type(masks).__name__}; use pyncut.Masks(masks)")
    sheet = contact_sheet(image, masks, n_masks=n_masks, n_columns=n_columns)
    if ax is None:
        size = (sheet.shape[1] / 100, sheet.shape[0] / 100)
        ax = _pyplot().figure(figsize=size).add_axes((0, 0, 1, 1))
    ax.set_frame_on(False)
    return _show(ax, sheet)


def recall(
    scores: ProposalScores | Mapping[str, ProposalScores],
    ax: Axes | None = None,
    *,
    thresholds: Sequence[float] = (0.5, 0.7, 0.85),
    boxes: bool = False,
) -> Axes:
    """Draw the share of objects found against the number of proposals per image.

    Parameters
    ----------
    scores : ProposalScores, or a mapping from names to them
        Results of `pyncut.metrics.proposal_benchmark`. Each has a colour.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.
    thresholds : sequence of float
        The intersections over union at which an object is found. Each has a style of line.
    boxes : bool
        Whether to compare the boxes, not the masks.

    Returns
    -------
    matplotlib.axes.Axes
    """
    named = scores if isinstance(scores, Mapping) else {"proposals": scores}
    if not all(isinstance(each, ProposalScores) for each in named.values()):
        raise TypeError(f"scores must be ProposalScores, or a dict of them, got {scores!r}")
    if ax is None:
        ax = _pyplot().figure(figsize=(6, 4.5), layout="constrained").add_subplot()
    for name, each in named.items():
        overlaps = each.boxes if boxes else each.masks
        if overlaps is None:
            raise ValueError(f"the scores of {name} are of boxes alone; pass boxes=True")
        limits = np.unique(
            np.geomspace(1, each.n_proposals.max(initial=1), 100).round().astype(int)
        )
        used = [each.n_proposals.clip(0, limit).mean() for limit in limits]
        colour = None
        for level, style in zip(np.ravel(thresholds), itertools.cycle(("-", "--", ":", "-."))):
            found = [overlaps.recall(limit, threshold=level) for limit in limits]
            label = f"{name}, IoU {level:g}".replace("$", r"\$")
            [curve] = ax.plot(
                used, found, style, color=colour, label=label, marker=".", markevery=[-1]
            )
            colour = curve.get_color()
    ax.set(xscale="log", xlabel="Proposals per image")
    ax.set(ylim=(0, 1.02), ylabel=f"Recall of {'boxes' if boxes else 'masks'}")
    ax.grid(color="0.9")
    ax.legend(loc="best")
    return ax


def _show(ax: Axes | None, picture: NDArray[Any], **style: Any) -> Axes:
    if ax is None:
        ax = _pyplot().figure(layout="constrained").add_subplot()
    ax.imshow(picture, **style)
    ax.set(xticks=[], yticks=[])
    return ax


def _pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("pyncut.plot needs matplotlib: pip install matplotlib") from error
    return pyplot
