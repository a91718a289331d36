#include "bindings/common.hpp"
#include "flow/cut.hpp"
#include "flow/parametric.hpp"

namespace pyncut::bindings {
namespace {

/// Links, with the arrays that they view.
struct Links {
    AnyLinks view;
    py::tuple arrays;
};

/// Views `n` numbers, or one that stands for them all.
Numbers as_numbers(const py::array& array, Index n) {
    require(array.size() == n || array.size() == 1, "expected one number, or one each");
    const auto view = [&]<class T>(T) {
        require(py::isinstance<Array<T>>(array), "expected contiguous int64, float32 or float64");
        return Numbers(static_cast<const T*>(array.data()), array.size() == n);
    };
    if (array.dtype().kind() == 'i') return view(std::int64_t{});
    return array.itemsize() == 4 ? view(float{}) : view(double{});
}

Links grid_links(Index n_nodes, const Array<Index>& offsets, const py::array& weights) {
    return {GridLinks(n_nodes, as_span(offsets), as_numbers(weights, n_nodes * offsets.size())),
            py::make_tuple(offsets, weights)};
}

Links sparse_links(const Array<Index>& starts, const Array<Node>& heads, const py::array& weights,
                   const Context& context) {
    const Numbers capacities = as_numbers(weights, heads.size());
    const auto pair = [&] {
        return SparseLinks(as_span(starts), as_span(heads), capacities, context);
    };
    return {without_gil(pair), py::make_tuple(starts, heads, weights)};
}

CutProblem as_problem(const Links& links, const py::array& source, const py::array& sink) {
    const Index n = CutProblem{links.view, {}, {}}.size();
    return {links.view, as_numbers(source, n), as_numbers(sink, n)};
}

py::tuple cut(const Links& links, const Context& context, const py::array& source,
              const py::array& sink) {
    const CutProblem problem = as_problem(links, source, sink);
    Array<bool> foreground(problem.size());
    const auto view = as_mutable_span(foreground);
    const Cost cost = without_gil([&] { return min_cut(problem, view, context); });
    if (const auto* whole = std::get_if<Int128>(&cost)) {
        const py::int_ high(static_cast<std::int64_t>(*whole >> 64));
        const py::int_ low(static_cast<std::uint64_t>(*whole));
        return py::make_tuple(foreground, (high << py::int_(64)) + low);
    }
    return py::make_tuple(foreground, std::get<double>(cost));
}

Array<double> nested_cuts(const Links& links, const Array<double>& lambdas, const Context& context,
                          const py::array& source, const py::array& sink, const py::array& slope) {
    const CutProblem problem = as_problem(links, source, sink);
    const Sweep sweep{as_numbers(slope, problem.size()), as_span(lambdas)};
    Array<double> entries(problem.size());
    const auto view = as_mutable_span(entries);
    without_gil([&] { parametric_min_cut(problem, sweep, view, context); });
    return entries;
}

}  // namespace

void bind_flow(py::module_& module) {
    using namespace py::literals;
    py::class_<Links>(module, "Links");
    module.def("grid_links", &grid_links);
    module.def("sparse_links", &sparse_links);
    module.def("min_cut", &cut, "links"_a, "context"_a, "source"_a, "sink"_a);
    module.def("parametric_min_cut", &nested_cuts, "links"_a, "lambdas"_a, "context"_a, "source"_a,
               "sink"_a, "slope"_a);
}

}  // namespace pyncut::bindings
