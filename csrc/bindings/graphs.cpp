#include "bindings/graphs.hpp"

#include <limits>

#include "affinity/intervening.hpp"
#include "graphs/product.hpp"
#include "graphs/structure.hpp"
#include "support/parallel.hpp"

namespace pyncut::bindings {
namespace {

Graph stencil_graph(const Array<Index>& offsets, const Array<float>& weights) {
    const StencilGraph graph{as_span(offsets), as_matrix(weights)};
    require(offsets.size() == graph.weights.n_cols, "expected one offset per column of weights");
    require(std::ranges::is_sorted(graph.offsets), "expected ascending offsets");
    require(graph.offsets.empty() || (graph.offsets[0] > 0 && graph.offsets.back() < graph.size()),
            "expected offsets within the grid");
    require(graph.size() <= std::numeric_limits<Node>::max(),
            "a graph has at most 2**31 - 1 nodes");
    return {graph, graph.size(), py::make_tuple(offsets, weights)};
}

/// Returns the graph, or else its flaw as (kind, row, col).
template <class Weight>
py::object sparse_graph(const Array<Index>& starts, const Array<Node>& neighbours,
                        const Array<Weight>& weights, const Context& context) {
    require(starts.size() > 1, "expected a graph with nodes");
    const SparseGraph<Weight> graph{as_span(starts), as_span(neighbours), as_span(weights)};
    const Flaw flaw = without_gil([&] { return find_flaw(graph, context); });
    constexpr std::array names{"",           "bad_index", "not_canonical",
                               "not_finite", "negative",  "asymmetric"};
    if (flaw.kind) return py::make_tuple(names[flaw.kind], flaw.row, flaw.col);
    return py::cast(Graph{graph, graph.size(), py::make_tuple(starts, neighbours, weights)});
}

Array<double> product(const Graph& graph, const Array<double>& block, const Context& context) {
    const auto x = as_matrix(block);
    require(x.n_rows == graph.size && x.n_cols % simd_padding == 0, "expected a padded block");
    Array<double> result({x.n_rows, x.n_cols});
    const auto y = as_mutable_matrix(result);
    without_gil([&] {
        parallel_for(graph.size, 256, context, [&](Index begin, Index end) {
            multiply<Product::affinity>(graph.view, x, begin, y.rows(begin, end));
        });
    });
    return result;
}

py::tuple compressed(const Graph& graph, const Context& context) {
    const auto& stencil = std::get<StencilGraph>(graph.view);
    const auto starts = without_gil([&] { return row_starts(stencil, context); });
    Array<Node> neighbours(starts.back());
    Array<float> weights(starts.back());
    const auto neighbour_view = as_mutable_span(neighbours);
    const auto weight_view = as_mutable_span(weights);
    without_gil([&] { compress(stencil, starts, neighbour_view, weight_view, context); });
    return py::make_tuple(weights, neighbours, to_array(starts));
}

Array<float> affinity(const Array<float>& contours, double sigma,
                      const std::vector<Offset>& offsets, const Context& context) {
    const auto map = as_grid(contours);
    require(map.n_channels == 1, "expected one contour value per pixel");
    Array<float> result({map.n_pixels(), std::ssize(offsets)});
    const auto weights = as_mutable_matrix(result);
    without_gil([&] { intervening_contour_affinity(map, sigma, offsets, weights, context); });
    return result;
}

}  // namespace

void bind_graphs(py::module_& module) {
    py::class_<Graph>(module, "Graph").def_readonly("size", &Graph::size);
    module.def("stencil_graph", &stencil_graph);
    module.def("sparse_graph", &sparse_graph<float>);
    module.def("sparse_graph", &sparse_graph<double>);
    module.def("product", &product);
    module.def("compressed", &compressed);
    module.def("intervening_contour_affinity", &affinity);
}

}  // namespace pyncut::bindings
