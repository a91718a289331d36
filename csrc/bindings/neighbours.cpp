#include "affinity/neighbours.hpp"

#include "bindings/common.hpp"

namespace pyncut::bindings {
namespace {

py::tuple neighbours(const Array<float>& points, Index count, const Context& context) {
    const auto view = as_matrix(points);
    require(count > 0 && count < view.n_rows, "expected fewer neighbours than points");
    require(view.n_rows <= INT32_MAX && view.n_cols > 0, "expected rows that fit an int32 index");
    Array<Node> found({view.n_rows, count});
    Array<float> squares({view.n_rows, count});
    const auto found_view = as_mutable_matrix(found);
    const auto squares_view = as_mutable_matrix(squares);
    without_gil([&] { nearest_neighbours(view, found_view, squares_view, context); });
    return py::make_tuple(found, squares);
}

}  // namespace

void bind_neighbours(py::module_& module) { module.def("nearest_neighbours", &neighbours); }

}  // namespace pyncut::bindings
