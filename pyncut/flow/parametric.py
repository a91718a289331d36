"""Parametric minimum cuts: the nested foregrounds that a rising gain gives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_number, as_real_array
from pyncut._draw import middle_plane, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.flow.inputs import cut_inputs
from pyncut.graphs.convert import GraphLike


@dataclass(frozen=True, eq=False, repr=False)
class NestedCuts:
    """The minimum cuts for rising values of λ. Each foreground holds the ones before it.

    Attributes
    ----------
    entry : array of float64
        When each node joins the foreground; ``inf`` if it never does. With `lambdas`, the lowest of
        them whose foreground holds the node. Without, the foreground is ``λ > entry``, and
        ``-inf`` marks a node that is always in it.
    lambdas : array of float64, or None
        The values that were asked for, ascending.
    """

    entry: NDArray[np.float64]
    lambdas: NDArray[np.float64] | None

    @property
    def breakpoints(self) -> NDArray[np.float64]:
        """The finite values of `entry`, ascending and without repeats."""
        values = np.unique(self.entry)
        return values[np.isfinite(values)]

    def at(self, value: float) -> NDArray[np.bool_]:
        """Return the smallest foreground of least cost at λ = `value`."""
        value = as_number(value, "λ")
        if self.lambdas is None:
            return self.entry < value
        if value not in self.lambdas:
            nearest = self.lambdas[np.abs(self.lambdas - value).argmin()]
            raise ValueError(
                f"λ = {value} is not among the lambdas that were solved, of which the nearest is "
                f"{nearest}; leave lambdas out to solve for every value"
            )
        return self.entry <= value

    def __repr__(self) -> str:
        solved = "every λ" if self.lambdas is None else f"{len(self.lambdas)} lambdas"
        n_breakpoints = len(self.breakpoints)
        return f"NestedCuts({self.entry.size:,} nodes, {solved}, {n_breakpoints:,} breakpoints)"

    def _repr_png_(self) -> bytes | None:
        if self.entry.ndim not in (2, 3):
            return None
        plane = middle_plane(self.entry, self.entry.shape)
        return png_bytes(-np.searchsorted(np.unique(plane), plane))  # The earliest are brightest.


def parametric_min_cut(
    graph: GraphLike,
    source: ArrayLike,
    sink: ArrayLike,
    *,
    slope: ArrayLike = 1,
    lambdas: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> NestedCuts:
    """Solve `min_cut` with ``source + λ * slope``, for many values of λ or for all of them.

    A list of L values costs about as much as ``log2(L)`` single cuts.

    Parameters
    ----------
    graph, source, sink
        As in `min_cut`.
    slope : number, (n,) array or array of the grid's shape
        Finite, and zero or more.
    lambdas : sequence of float, optional
        Finite values of either sign, in any order. By default every breakpoint is found.
    n_threads : int, optional
        By default all that the process may use.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    NestedCuts

    References
    ----------
    Gallo, Grigoriadis and Tarjan, "A fast parametric maximum flow algorithm and applications",
    SIAM J. Computing 1989.

    Examples
    --------
    >>> chain = np.diag([1, 5, 2, 9, 8], k=1)
    >>> source, sink = [np.inf, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, np.inf]
    >>> cuts = parametric_min_cut(chain + chain.T, source, sink)
    >>> cuts.breakpoints
    array([0.5, 3. ])
    >>> cuts.at(1)
    array([ True,  True,  True, False, False, False])
    """
    context = make_context(n_threads, progress)
    levels = None if lambdas is None else _as_levels(lambdas)
    inputs = cut_inputs(graph, context, source=source, sink=sink, slope=slope)
    listed = np.empty(0) if levels is None else levels
    entry = _core.parametric_min_cut(inputs.links, listed, context, **inputs.per_node)
    entry.flags.writeable = listed.flags.writeable = False
    return NestedCuts(entry.reshape(inputs.shape), levels)


def _as_levels(lambdas: ArrayLike) -> NDArray[np.float64]:
    values = as_real_array(lambdas, "lambdas").astype(np.float64)
    if values.ndim > 1:
        raise ValueError(f"lambdas must be a list of numbers, got shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"lambdas must be finite, got {values[~np.isfinite(values)][0]}")
    return np.unique(values)
