"""One minimum cut."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._draw import middle_plane, png_bytes
from pyncut._runtime import Progress, make_context
from pyncut.flow.inputs import cut_inputs
from pyncut.graphs.convert import GraphLike


@dataclass(frozen=True, eq=False, repr=False)
class Cut:
    """A graph's nodes, divided into foreground and background at the least cost.

    Attributes
    ----------
    foreground : array of bool
        In the grid's shape if `source` or `sink` had it, and else flat.
    value : int or float
        The cost of `foreground`, summed from the inputs. An exact int if they all are integers.
    """

    foreground: NDArray[np.bool_]
    value: int | float

    def __repr__(self) -> str:
        n_inside = np.count_nonzero(self.foreground)
        return f"Cut({n_inside:,} of {self.foreground.size:,} nodes, value={self.value})"

    def _repr_png_(self) -> bytes | None:
        if self.foreground.ndim not in (2, 3):
            return None
        return png_bytes(middle_plane(self.foreground, self.foreground.shape))


def min_cut(
    graph: GraphLike,
    source: ArrayLike,
    sink: ArrayLike,
    *,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Cut:
    """Find the foreground of least cost, and of several such the smallest.

    Integers give the exact answer. Floats give the least cost to within rounding of its terms,
    however large the seeds or other links may be.

    Parameters
    ----------
    graph : GridGraph, sparse matrix or (n, n) array
        ``graph[i, j]`` is paid if i is foreground and j is not. It need not be symmetric. No link
        may be negative; an infinite one is never cut.
    source, sink : number, (n,) array or array of the grid's shape
        Node i pays ``source[i]`` if it is background, and ``sink[i]`` if it is foreground. They
        may be negative. ``inf`` in `source` pins a node to the foreground, and in `sink` to the
        background.
    n_threads : int, optional
        By default all that the process may use.
    progress : callable, optional
        Called now and then; it cancels by raising.

    Returns
    -------
    Cut

    References
    ----------
    Goldberg and Tarjan, "A new approach to the maximum-flow problem", J. ACM 1988.

    Examples
    --------
    >>> chain = np.diag([4, 2, 3], k=1)
    >>> cut = min_cut(chain, source=[9, 0, 0, 0], sink=[0, 0, 0, 9])
    >>> cut.foreground, cut.value
    (array([ True,  True, False, False]), 2)
    """
    context = make_context(n_threads, progress)
    inputs = cut_inputs(graph, context, source=source, sink=sink)
    foreground, value = _core.min_cut(inputs.links, context, **inputs.per_node)
    foreground.flags.writeable = False
    return Cut(foreground.reshape(inputs.shape), value)
