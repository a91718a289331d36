"""A graph over the pixels of a grid, stored without indices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array
from pyncut._runtime import make_context, require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class GridGraph:
    """A symmetric graph in which every pixel is linked to the same offsets.

    `intervening_contour_affinity` makes one. Nodes are numbered in row-major order.

    Attributes
    ----------
    grid_shape : tuple of int
        The shape of the image or volume.
    offsets : (n_offsets, n_axes) array of int
        One of each pair of opposite offsets.
    weights : (n, n_offsets) array of float32
        ``weights[i, k]`` joins pixel i and the pixel at ``offsets[k]`` from it, and is 0 where
        that is off the grid. Read-only.
    """

    grid_shape: tuple[int, ...]
    offsets: NDArray[np.intp]
    weights: NDArray[np.float32]

    @property
    def shape(self) -> tuple[int, int]:
        """``(n, n)``, the shape of the matrix."""
        return len(self.weights), len(self.weights)

    @property
    def dtype(self) -> np.dtype[np.float32]:
        """The type of the weights."""
        return self.weights.dtype

    def tocsr(self, *, n_threads: int | None = None) -> csr_array:
        """Return the matrix as a SciPy array with sorted rows; it takes four times the memory."""
        from scipy.sparse import csr_array

        require_memory(20 * self.weights.size, "the sparse matrix", "pass the GridGraph itself")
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
        block = np.zeros((n, width + -width % _core.SIMD_PADDING))
        block[:, :width] = array.reshape(n, width)
        product = _core.product(self.compiled(), block, make_context(None, None))
        return product[:, :width].astype(np.result_type(array, self.dtype)).reshape(array.shape)

    def compiled(self) -> _core.Graph:
        """Return the kernels' view of this graph."""
        return _core.stencil_graph(flat_offsets(self.offsets, self.grid_shape), self.weights)

    def __repr__(self) -> str:
        return f"GridGraph(grid_shape={self.grid_shape}, {2 * len(self.offsets)} links a pixel)"


def flat_offsets(offsets: NDArray[np.intp], grid_shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Return how far each offset moves in row-major order."""
    steps: NDArray[np.intp] = offsets @ np.cumprod((1, *grid_shape[:0:-1]))[::-1]
    return steps
