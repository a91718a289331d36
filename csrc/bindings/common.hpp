// What the binding files share: NumPy arrays as views, and the list of topics.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> as_span(const Array<T>& array) {
    return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> as_mutable_span(Array<T>& array) {
    return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

template <class T>
MatrixView<const T> as_matrix(const Array<T>& array) {
    require(array.ndim() == 2, "expected a 2-D array");
    return {array.data(), array.shape(0), array.shape(1)};
}

template <class T>
MatrixView<T> as_mutable_matrix(Array<T>& array) {
    const auto view = as_matrix(array);
    return {array.mutable_data(), view.n_rows, view.n_cols};
}

/// Views an array of shape (planes, rows, cols) or (planes, rows, cols, channels).
template <class T>
GridView<const T> as_grid(const Array<T>& array) {
    require(array.ndim() == 3 || array.ndim() == 4, "expected (planes, rows, cols[, channels])");
    require(array.size() > 0, "expected an array that is not empty");
    return {array.data(),
            {array.shape(0), array.shape(1), array.shape(2)},
            array.ndim() == 4 ? array.shape(3) : 1};
}

template <class T>
GridView<T> as_mutable_grid(Array<T>& array) {
    const auto view = as_grid(array);
    return {array.mutable_data(), view.shape, view.n_channels};
}

template <class T>
Array<T> new_grid(const Shape& shape, Index n_channels) {
    return Array<T>({shape[0], shape[1], shape[2], n_channels});
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
    return Array<T>(std::ssize(values), values.data());
}

/// Returns `kernel()`, run without the GIL.
template <class Kernel>
auto without_gil(const Kernel& kernel) {
    const py::gil_scoped_release released;
    return kernel();
}

void bind_support(py::module_& module);
void bind_images(py::module_& module);
void bind_contours(py::module_& module);
void bind_graphs(py::module_& module);
void bind_spectral(py::module_& module);
void bind_flow(py::module_& module);
void bind_regions(py::module_& module);
void bind_proposals(py::module_& module);
void bind_metrics(py::module_& module);
void bind_masks(py::module_& module);
void bind_neighbours(py::module_& module);

}  // namespace pyncut::bindings
