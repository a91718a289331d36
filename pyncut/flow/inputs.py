"""The arguments that both kinds of cut share. The kernels check the numbers themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyncut import _core
from pyncut._checks import as_real_array, exact_dtype
from pyncut._runtime import require_memory
from pyncut.graphs.convert import GraphLike
from pyncut.graphs.grid import GridGraph, checked_stencil
from pyncut.graphs.sparse import as_csr, csr_arrays


@dataclass(frozen=True)
class CutInputs:
    """The links, the flat per-node arguments, and the shape that results take."""

    links: _core.Links
    per_node: dict[str, NDArray[Any]]
    shape: tuple[int, ...]


def cut_inputs(graph: GraphLike, context: _core.Context, **per_node: ArrayLike) -> CutInputs:
    arrays = {name: as_real_array(values, name) for name, values in per_node.items()}
    if isinstance(graph, GridGraph):
        n, grid_shape = graph.shape[0], tuple(graph.grid_shape)
        _require_room(n, 16 * n * len(graph.offsets))
        links = _core.grid_links(n, *checked_stencil(graph))
    else:
        matrix = as_csr(graph, "graph", keep_integers=True)
        n, grid_shape = matrix.shape[0], matrix.shape[:1]
        _require_room(n, 48 * n + 52 * len(matrix.data))
        links = _core.sparse_links(*csr_arrays(matrix), context)

    for name, array in arrays.items():
        if array.shape not in ((), (n,), grid_shape):
            shapes = " or ".join(map(str, dict.fromkeys([grid_shape, (n,)])))
            raise ValueError(
                f"{name} must be one number or have shape {shapes}, got shape {array.shape}"
            )
    shaped = any(array.shape == grid_shape for array in arrays.values())
    flat = {
        name: np.require(array, exact_dtype([array], name), ["C", "A"]).reshape(-1)
        for name, array in arrays.items()
    }
    return CutInputs(links, flat, grid_shape if shaped else (n,))


def _require_room(n_nodes: int, link_bytes: int) -> None:
    job = f"a minimum cut of {n_nodes:,} nodes"
    require_memory(link_bytes + 60 * n_nodes, job, "use fewer nodes or links")
