#include "bindings/graphs.hpp"

#include <limits>

#include "affinity/contrast.hpp"
#include "affinity/intervening.hpp"
#include "graphs/product.hpp"
#include "graphs/signed.hpp"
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
                        const Array<Weight>& weights, const Context& context, bool is_signed) {
    require(starts.size() > 1, "expected a graph with nodes");
    const SparseGraph<Weight> graph{as_span(starts), as_span(neighbours), as_span(weights)};
    const Flaw flaw = without_gil([&] { return find_flaw(graph, context, is_signed); });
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

py::tuple contrast(const Array<float>& features, double sigma, const std::vector<Offset>& offsets,
                   const Context& context) {
    const auto grid = as_grid(features);
    Array<float> attraction({grid.n_pixels(), std::ssize(offsets)}),
        repulsion({grid.n_pixels(), std::ssize(offsets)});
    const auto a = as_mutable_matrix(attraction), r = as_mutable_matrix(repulsion);
    without_gil([&] { contrast_affinity(grid, sigma, offsets, a, r, context); });
    return py::make_tuple(attraction, repulsion);
}

bool has_negative(const Graph& graph, const Context& context) {
    return without_gil(
        [&] { return has_negative_weight(std::get<StencilGraph>(graph.view), context); });
}

py::tuple difference(const Graph& attraction, const Graph& repulsion, const Context& context) {
    const auto &a = std::get<StencilGraph>(attraction.view),
               &r = std::get<StencilGraph>(repulsion.view);
    require(a.size() == r.size() && std::ranges::equal(a.offsets, r.offsets),
            "expected equal stencils");
    Array<float> net({a.size(), a.weights.n_cols});
    const auto view = as_mutable_matrix(net);
    return py::make_tuple(net,
                          to_array(without_gil([&] { return subtract(a, r, view, context); })));
}

Array<double> table(const Graph& graph, const Array<Node>& group, Index n_groups,
                    const Context& context) {
    const auto view = as_labels(group, graph.size, n_groups);
    return to_array(without_gil([&] { return link_table(graph.view, view, n_groups, context); }))
        .reshape({n_groups, n_groups});
}

Array<Node> components(const Graph& graph, const Context& context) {
    return to_array(without_gil([&] { return connected_components(graph.view, context); }).group);
}

Array<double> total_degrees(const Graph& graph, const Context& context) {
    return to_array(without_gil([&] { return degrees(graph.view, context); }).total);
}

}  // namespace

void bind_graphs(py::module_& module) {
    py::class_<Graph>(module, "Graph").def_readonly("size", &Graph::size);
    module.def("stencil_graph", &stencil_graph);
    module.def("sparse_graph", &sparse_graph<float>);
    module.def("sparse_graph", &sparse_graph<double>);
    module.def("has_negative_weight", &has_negative);
    module.def("subtract", &difference);
    module.def("link_table", &table);
    module.def("connected_components", &components);
    module.def("degrees", &total_degrees);
    module.def("contrast_affinity", &contrast);
    module.def("product", &product);
    module.def("compressed", &compressed);
    module.def("intervening_contour_affinity", &affinity);
}

}  // namespace pyncut::bindings
