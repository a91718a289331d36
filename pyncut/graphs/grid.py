"""A graph over the pixels of a grid, stored without indices."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array, exact_dtype
from pyncut._runtime import make_context, require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class GridGraph:
    """A symmetric graph in which every pixel is linked to the same offsets.

    `grid_graph` and `intervening_contour_affinity` make one. Nodes are numbered in row-major order.

    Attributes
    ----------
    grid_shape : tuple of int
        The shape of the image or volume.
    offsets : (n_offsets, n_axes) array of int
        Of each pair of opposite offsets, the one whose first step other than 0 is positive.
    weights : (n, n_offsets) array of float32, float64 or int64
        ``weights[i, k]`` joins pixel i and the pixel at ``offsets[k]`` from it, and is 0 where
        that is off the grid. Read-only.
    """

    grid_shape: tuple[int, ...]
    offsets: NDArray[np.intp]
    weights: NDArray[Any]

    @property
    def shape(self) -> tuple[int, int]:
        """``(n, n)``, the shape of the matrix."""
        return len(self.weights), len(self.weights)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the weights."""
        return self.weights.dtype

    def tocsr(self, *, n_threads: int | None = None) -> csr_array:
        """Return the matrix as a SciPy array with sorted rows; it takes four times the memory."""
        from scipy.sparse import csr_array, dia_array

        require_memory(5 * self.weights.nbytes, "the sparse matrix", "pass the GridGraph itself")
        if self.dtype != np.float32:
            steps, weights = checked_stencil(self)
            # On a narrow grid two offsets may share a diagonal, which SciPy does not allow.
            steps, diagonal_of = np.unique(steps, return_inverse=True)
            diagonals = np.zeros((len(steps), len(weights)), weights.dtype)
            for diagonal, column in zip(diagonal_of, weights.T, strict=True):
                diagonals[diagonal] += column
            lower = dia_array((diagonals, -steps), self.shape).tocsr()
            return lower + lower.T
        data, indices, starts = _core.compressed(self.compiled(), make_context(n_threads, None))
        narrow = starts[-1] <= np.iinfo(np.int32).max
        return csr_array((data, indices, starts.astype(np.int32) if narrow else starts), self.shape)

    def __matmul__(self, x: ArrayLike) -> NDArray[np.floating[Any]]:
        """Multiply ``(n,)`` or ``(n, k)`` values, where the grid's shape may stand for n."""
        array = as_real_array(x, "the right operand")
        n = self.shape[0]
        if self.grid_shape not in (array.shape, array.shape[:-1]) and (
            array.shape[:1] != (n,) or array.ndim > 2
        ):
            raise ValueError(
                f"the right operand must have {n} rows or the grid's shape {self.grid_shape}, "
                f"got shape {array.shape}"
            )
        if not np.isfinite(array).all():
            raise ValueError("the right operand must be finite, got NaN or infinity")
        width = array.size // n
        if self.dtype != np.float32:
            exact: NDArray[Any] = self.tocsr() @ array.reshape(n, width)
            return exact.reshape(array.shape)
        block = np.zeros((n, width + -width % _core.SIMD_PADDING))
        block[:, :width] = array.reshape(n, width)
        product = _core.product(self.compiled(), block, make_context(None, None))
        return product[:, :width].astype(np.result_type(array, self.dtype)).reshape(array.shape)

    def compiled(self) -> _core.Graph:
        """Return the spectral kernels' view of this graph, whose weights must be float32."""
        return _core.stencil_graph(flat_offsets(self.offsets, self.grid_shape), self.weights)

    def __repr__(self) -> str:
        return f"GridGraph(grid_shape={self.grid_shape}, {2 * len(self.offsets)} links a pixel)"


def grid_graph(*links: ArrayLike) -> GridGraph:
    """Link each pixel or voxel to its nearest neighbours.

    Parameters
    ----------
    *links : arrays
        One for each axis of the grid, and one shorter than the grid along that axis. For an image
        of shape (rows, cols): the links down, (rows - 1, cols), then those to the right,
        (rows, cols - 1). Integers stay exact, unless another of the arrays holds floats.

    Returns
    -------
    GridGraph

    Examples
    --------
    >>> graph = grid_graph([[1, 2]], [[3], [4]])
    >>> graph.grid_shape
    (2, 2)
    >>> graph.tocsr().toarray()
    array([[0, 3, 1, 0],
           [3, 0, 0, 2],
           [1, 0, 0, 4],
           [0, 2, 4, 0]])
    """
    arrays = [as_real_array(array, "links", allow_empty=True) for array in links]
    shapes = [array.shape for array in arrays]
    axes = np.eye(len(arrays), dtype=np.intp)
    if not arrays or any(len(shape) != len(arrays) for shape in shapes):
        raise ValueError(f"grid_graph takes one array of links per axis, got shapes {shapes}")
    grid_shape = tuple((shapes[0] + axes[0]).tolist())
    expected = [tuple((grid_shape - axis).tolist()) for axis in axes]
    if shapes != expected:
        raise ValueError(
            "each array of links must be one shorter than the grid along its own axis: for a grid "
            f"of shape {grid_shape} that is {expected}, got {shapes}"
        )
    n = math.prod(grid_shape)
    require_memory(8 * n * len(arrays), f"a grid of shape {grid_shape}", "use a smaller one")

    used = [axis for axis in reversed(range(len(arrays))) if grid_shape[axis] > 1]
    dtype = exact_dtype([arrays[axis] for axis in used], "links")
    for axis in used:
        if np.isnan(lowest := arrays[axis].min()):
            raise ValueError(f"links must not be NaN, but some along axis {axis} are")
        if dtype == np.float32 and (lowest < 0 or arrays[axis].max() == np.inf):
            dtype = np.dtype(np.float64)  # The spectral kernels take float32 stencils on trust.
    weights = np.zeros((n, len(used)), dtype)
    for column, axis in enumerate(used):
        weights[:, column].reshape(grid_shape)[tuple(map(slice, shapes[axis]))] = arrays[axis]
    offsets = axes[used]
    offsets.flags.writeable = weights.flags.writeable = False
    return GridGraph(grid_shape, offsets, weights)


def checked_stencil(graph: GridGraph) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return flat offsets and weights in the kernels' types, of a graph that anyone may have made.

    The kernels know only flat offsets, so a link that left the grid would come in on its far side.
    """
    shape, n = graph.grid_shape, math.prod(graph.grid_shape)
    offsets = as_real_array(graph.offsets, "graph.offsets", allow_empty=True)
    weights = as_real_array(graph.weights, "graph.weights", allow_empty=True)
    if offsets.dtype.kind not in "iu" or offsets.shape[1:] != (len(shape),):
        raise ValueError(
            f"graph.offsets must be integers of shape (n_offsets, {len(shape)}), "
            f"got {offsets.dtype} of shape {offsets.shape}"
        )
    if weights.shape != (n, len(offsets)):
        raise ValueError(f"graph.weights must have shape {n, len(offsets)}, got {weights.shape}")
    for offset, column in zip(offsets.tolist(), weights.T, strict=True):
        if offset <= [0] * len(shape):
            raise ValueError(
                f"graph.offsets must lead forward, with a positive first step, got {offset}"
            )
        for axis, step in enumerate(offset):
            edge = slice(-step, None) if step > 0 else slice(-step)
            if step and column.reshape(shape).swapaxes(0, axis)[edge].any():
                raise ValueError(
                    f"graph.weights must be 0 where a link leaves the grid, but some at offset "
                    f"{offset} are not"
                )
    if not (fits := (np.abs(offsets) < shape).all(axis=1)).all():
        offsets, weights = offsets[fits], weights[:, fits]
    weights = np.require(weights, exact_dtype([weights], "graph.weights"), ["C", "A"])
    return flat_offsets(offsets.astype(np.intp), shape), weights


def flat_offsets(offsets: NDArray[np.intp], grid_shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Return how far each offset moves in row-major order."""
    steps: NDArray[np.intp] = offsets @ np.cumprod((1, *grid_shape[:0:-1]))[::-1]
    return steps
