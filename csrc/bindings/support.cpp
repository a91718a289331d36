#include "bindings/common.hpp"
#include "support/simd.hpp"

/// threadpoolctl recognizes the library by this symbol.
extern "C" PYBIND11_EXPORT void pyncut_thread_pool() {}

namespace pyncut::bindings {
namespace {

Context make_context(int n_threads, const py::object& progress) {
    return Context(n_threads, [progress](double done) {
        const py::gil_scoped_acquire acquired;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!progress.is_none()) progress(done);
    });
}

}  // namespace

void bind_support(py::module_& module) {
    py::class_<Context>(module, "Context")
        .def(py::init(&make_context))
        .def_property_readonly("n_threads", &Context::n_threads)
        .def("stage", &Context::stage)
        .def("report", &Context::report);
    module.attr("SIMD_PADDING") = simd_padding;
    module.def("simd_paths", &simd_paths);
    module.def("simd_path", &simd_path);
    module.def("select_simd_path", &select_simd_path);
}

}  // namespace pyncut::bindings
