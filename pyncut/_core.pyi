from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int32]

# bindings/support.cpp

SIMD_PADDING: int

class Context:
    def __init__(self, n_threads: int, progress: Callable[[float], object] | None, /) -> None: ...
    @property
    def n_threads(self) -> int: ...
    def stage(self, begin: float, end: float, /) -> Context: ...
    def report(self, share: float, /) -> None: ...

def simd_paths() -> list[str]: ...
def simd_path() -> str: ...
def select_simd_path(name: str, /) -> None: ...

# bindings/images.cpp. Grids have shape (planes, rows, cols[, channels]).

WHITE_LEVEL: int

def normalize(
    image: NDArray[Any], mask: NDArray[np.bool_] | None, context: Context, /
) -> NDArray[np.uint16] | None: ...
def resize(
    values: NDArray[np.uint16] | Floats, shape: Sequence[int], anchor: float, context: Context, /
) -> Floats: ...
def lift_thin(
    levels: NDArray[np.uint16],
    mask: NDArray[np.bool_] | None,
    reach: Sequence[int],
    context: Context,
    /,
) -> tuple[NDArray[np.uint8], NDArray[np.uint16]] | None: ...
def quantize(colours: Floats, most_shades: int, context: Context, /) -> Labels: ...

# bindings/contours.cpp

def oriented_energy(image: Floats, context: Context, /) -> Floats: ...
def convolve(
    input: Floats,
    kernel: Floats,
    bias: Floats,
    skip: Floats | None,
    stride: int,
    dilation: int,
    upsample: bool,
    rectify: bool,
    context: Context,
    /,
) -> Floats: ...
def thin_ridges(soft: Floats, span: int, context: Context, /) -> Floats: ...

# bindings/graphs.cpp

class Graph:
    @property
    def size(self) -> int: ...

def stencil_graph(offsets: NDArray[np.intp], weights: Floats, /) -> Graph: ...
def sparse_graph(
    starts: NDArray[np.intp],
    neighbours: Labels,
    weights: Floats | Doubles,
    context: Context,
    is_signed: bool,
    /,
) -> Graph | tuple[str, int, int]: ...
def has_negative_weight(graph: Graph, context: Context, /) -> bool: ...
def subtract(
    attraction: Graph, repulsion: Graph, context: Context, /
) -> tuple[Floats, Doubles]: ...
def link_table(graph: Graph, groups: Labels, n_groups: int, context: Context, /) -> Doubles: ...
def connected_components(graph: Graph, context: Context, /) -> Labels: ...
def degrees(graph: Graph, context: Context, /) -> Doubles: ...
def contrast_affinity(
    features: Floats, sigma: float, offsets: Sequence[Sequence[int]], context: Context, /
) -> tuple[Floats, Floats]: ...
def product(graph: Graph, block: Doubles, context: Context, /) -> Doubles: ...
def compressed(graph: Graph, context: Context, /) -> tuple[Floats, Labels, NDArray[np.intp]]: ...
def intervening_contour_affinity(
    contours: Floats, sigma: float, offsets: Sequence[Sequence[int]], context: Context, /
) -> Floats: ...

# bindings/spectral.cpp

def spectral_embedding(
    graph: Graph,
    n_vectors: int,
    solver: str,
    tolerance: float,
    max_products: int,
    seed: int,
    context: Context,
    /,
) -> tuple[Doubles, Doubles, Doubles, bool, int]: ...
def discretize(
    graph: Graph, vectors: Doubles, n_classes: int, seed: int, context: Context, /
) -> tuple[Labels, float]: ...

# bindings/flow.cpp. Numbers are int64, float32 or float64; one may stand for all nodes.

Numbers: TypeAlias = NDArray[Any]

class Links: ...

def grid_links(n_nodes: int, offsets: NDArray[np.intp], weights: Numbers, /) -> Links: ...
def sparse_links(
    starts: NDArray[np.intp], heads: Labels, weights: Numbers, context: Context, /
) -> Links: ...
def min_cut(
    links: Links, context: Context, source: Numbers, sink: Numbers
) -> tuple[NDArray[np.bool_], int | float]: ...
def parametric_min_cut(
    links: Links, lambdas: Doubles, context: Context, source: Numbers, sink: Numbers, slope: Numbers
) -> Doubles: ...

# bindings/guided.cpp

Rows: TypeAlias = tuple[NDArray[np.intp], Labels, Doubles]

class Guided:
    def __init__(
        self, base: Graph, extra: Graph, regularization: Doubles, context: Context, /
    ) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def n_free(self) -> int: ...
    @property
    def mass(self) -> Doubles: ...
    @property
    def lower_bound(self) -> float: ...
    def transitions(self, nodes: Labels, /) -> tuple[Doubles, Labels, NDArray[np.intp]]: ...
    def constrain(
        self, ties: Labels, n_ties: int, averages: Rows, sets: Labels, context: Context, /
    ) -> None: ...
    def solve(
        self,
        n_vectors: int,
        solver: str,
        tolerance: float,
        max_products: int,
        seed: int,
        context: Context,
        /,
    ) -> tuple[Doubles, Doubles, Doubles, bool, int]: ...
    def apply(self, vector: Doubles, context: Context, /) -> tuple[Doubles, Doubles]: ...
    def merged_labels(self, n_classes: int, context: Context, /) -> Labels: ...
    def merged_pieces(self, context: Context, /) -> Labels: ...
    def influence(self, sources: Rows, shift: float, context: Context, /) -> Doubles: ...
    def discretize(
        self,
        bases: Sequence[Doubles],
        labels: Sequence[Labels],
        units: Labels,
        apart: Rows,
        n_classes: int,
        seed: int,
        context: Context,
        /,
    ) -> tuple[Labels, float | str]: ...

def directed_embedding(
    graph: Graph,
    rows: Labels,
    cols: Labels,
    values: NDArray[np.complex128],
    more_mass: Doubles,
    n_vectors: int,
    solver: str,
    tolerance: float,
    max_products: int,
    seed: int,
    context: Context,
    /,
) -> tuple[Doubles, Doubles, Doubles, bool, int]: ...

# bindings/regions.cpp

def watershed(
    elevation: Floats, classes: Labels, dam_height: float, context: Context, /
) -> Labels: ...
def connected_pieces(classes: Labels, context: Context, /) -> Labels: ...
def region_means(labels: Labels, values: Floats, /) -> Doubles: ...
def measure_regions(labels: Labels, /) -> Doubles: ...
def find_boundaries(
    labels: Labels, contours: Floats, face_areas: Sequence[float], context: Context, /
) -> tuple[Labels, Doubles, Doubles]: ...
def nearest_labels(
    pairs: Labels, lengths: Doubles, seeds: Labels, n_nearest: int, context: Context, /
) -> tuple[Labels, Doubles]: ...
def spread_seeds(
    regions: Labels, places: NDArray[np.intp], labels: Labels, context: Context, /
) -> Labels: ...
def merge_regions(
    pairs: Labels,
    strengths: Doubles,
    lengths: Doubles,
    areas: Doubles,
    cues: Sequence[tuple[Doubles, float, float]],
    size_scale: float,
    size_power: float,
    speck_area: float,
    context: Context,
    /,
) -> tuple[Labels, Floats]: ...
def join_regions(pairs: Labels, n_regions: int, /) -> Labels: ...
def draw_levels(labels: Labels, pairs: Labels, levels: Floats, context: Context, /) -> Floats: ...
def snap_labels(
    labels: Labels,
    colours: Floats,
    levels: NDArray[np.uint16],
    mask: NDArray[np.bool_] | None,
    most_absorbed: float,
    context: Context,
    /,
) -> Labels: ...

# bindings/proposals.cpp. A pool has one row of bits per mask.

Pool: TypeAlias = NDArray[np.uint64]

class Adjacency:
    def __init__(self, starts: NDArray[np.intp], heads: Labels, /) -> None: ...

class Forest:
    def __init__(
        self, roots: Labels, children: Labels, features: Labels, values: Floats, n_features: int, /
    ) -> None: ...
    def predict(self, rows: Floats, context: Context, /) -> Floats: ...

def order_leaves(pairs: Labels, /) -> tuple[Labels, Labels]: ...
def sweep_masks(
    links: Adjacency,
    weights: Floats,
    areas: Floats,
    firsts: Labels,
    gains: Floats,
    lambdas: Doubles,
    least_area: float,
    context: Context,
    /,
) -> Pool: ...
def region_sums(pool: Pool, table: Doubles, context: Context, /) -> Doubles: ...
def link_sums(
    pool: Pool, links: Adjacency, weights: Floats, table: Floats, context: Context, /
) -> Doubles: ...
def compare_histograms(
    pool: Pool,
    regions: Labels,
    n_regions: int,
    codes: NDArray[np.uint8],
    share: float,
    context: Context,
    /,
) -> Floats: ...
def trace_outlines(pool: Pool, regions: Labels, n_regions: int, context: Context, /) -> Floats: ...
def select_masks(
    pool: Pool,
    regions: Labels,
    scores: Floats,
    penalty: float,
    max_overlap: float,
    max_count: int,
    context: Context,
    /,
) -> tuple[NDArray[np.intp], Doubles]: ...

# bindings/metrics.cpp

def boundary_pixels(
    strength: NDArray[np.float64], thresholds: NDArray[np.float64], thin: bool, context: Context, /
) -> list[NDArray[np.int32]]: ...
def match_boundaries(
    levels: list[NDArray[np.int32]],
    truths: list[NDArray[np.int32]],
    n_rows: int,
    n_cols: int,
    max_distance: float,
    context: Context,
    /,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

class LabelRuns:
    def __init__(self, labels: NDArray[np.int32], /) -> None: ...
    def compare(self, truth: LabelRuns, /) -> tuple[NDArray[np.float64], float, float]: ...

# bindings/masks.cpp

class MaskSet:
    def __init__(
        self,
        n_rows: int,
        n_cols: int,
        starts: Labels,
        regions: Labels,
        members: NDArray[np.uint64],
        /,
    ) -> None: ...
    def paint(self, mask: int, /) -> NDArray[np.bool_]: ...
    def boxes(self, context: Context, /) -> NDArray[np.int64]: ...
    def areas(self, ignored: Labels, context: Context, /) -> NDArray[np.int64]: ...
    def iou(self, other: MaskSet, ignored: Labels, context: Context, /) -> NDArray[np.float64]: ...
    def encode_counts(self, context: Context, /) -> list[str]: ...

def column_runs(image: NDArray[np.uint8] | Labels, /) -> tuple[Labels, Labels]: ...
def refine_masks(
    edges: list[Labels], n_pixels: int, check_bytes: Callable[[int], None], context: Context, /
) -> tuple[Labels, Labels, NDArray[np.uint64]]: ...
def decode_counts(text: str | bytes, /) -> NDArray[np.int64]: ...
def polygon_edges(polygons: list[list[float]], n_rows: int, n_cols: int, /) -> Labels: ...
def nearest_neighbours(
    points: NDArray[np.float32], count: int, context: Context, /
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
