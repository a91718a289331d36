template <Product kind, class Real, int n_vectors>
struct LinkSum {
    const Real* x;
    Index width;
    const Vector<Real>* own;
    Vector<Real> sums[n_vectors] = {};

    template <class Weight>
    void operator()(Index other, Weight weight) {
        if (kind == Product::attraction) weight = (weight + std::abs(weight)) / 2;
        for (int v = 0; v < n_vectors; ++v) {
            const auto value = load(x + other * width + v * lanes<Real>);
            sums[v] += Real(weight) * (kind == Product::affinity ? value : own[v] - value);
        }
    }
};

/// Whether the neighbours of some rows lie so far apart that their values are seldom in cache.
template <class Graph>
bool is_scattered(const Graph& graph, Index first, Index n_rows, Index row_bytes) {
    if constexpr (std::is_same_v<Graph, StencilGraph>) {
        return false;
    } else {
        const Index begin = graph.starts[first], end = graph.starts[first + n_rows];
        Index reach = 0;
        for (Index link = begin; link < std::min(end, begin + 8); ++link)
            reach = std::max(reach, std::abs(graph.neighbours[link] - first));
        return reach * row_bytes > 8'000'000;
    }
}

template <Product kind, class Real>
struct RowProducts {
    template <int n_vectors, class Graph>
    static void strip(Index col, Graph graph, MatrixView<const Real> x, Index first,
                      MatrixView<Real> y) {
        const bool scattered = is_scattered(graph, first, y.n_rows, x.n_cols * sizeof(Real));
        const auto fetch = [&](Index other, auto) {
            for (int byte = 0; byte < n_vectors * vector_bytes; byte += 64)
                __builtin_prefetch(x[other] + col + byte / sizeof(Real));
        };
        for (Index row = 0; row < y.n_rows; ++row) {
            if (scattered && row + 3 < y.n_rows) graph.for_each_link(first + row + 3, fetch, fetch);
            Vector<Real> own[n_vectors];
            for (int v = 0; v < n_vectors; ++v)
                own[v] = load(x[first + row] + col + v * lanes<Real>);
            LinkSum<kind, Real, n_vectors> a{x.data + col, x.n_cols, own}, b = a;
            graph.for_each_link(first + row, a, b);
            for (int v = 0; v < n_vectors; ++v) {
                store(y[row] + col + v * lanes<Real>, a.sums[v] + b.sums[v]);
            }
        }
    }
};

template <Product kind, class Real, class Graph>
void multiply(const Graph& graph, MatrixView<const Real> x, Index first, MatrixView<Real> y) {
    for_each_strip<RowProducts<kind, Real>, Real, 4>(0, x.n_cols, graph, x, first, y);
}
