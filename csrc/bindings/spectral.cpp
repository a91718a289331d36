#include "bindings/graphs.hpp"
#include "spectral/embedding.hpp"
#include "spectral/partition.hpp"

namespace pyncut::bindings {
namespace {

/// Takes LAPACK from SciPy. Importing that is slow, so it waits for the first call that needs it.
void load_lapack() {
    static bool loaded = false;
    if (loaded) return;
    const py::capsule capsule =
        py::module_::import("scipy.linalg.cython_lapack").attr("__pyx_capi__")["dstevx"];
    std::string expected;
    for (const char type : std::string_view("cciddddiididdidiii")) {  // Of each argument.
        expected += expected.empty() ? "void (" : ", ";
        expected += type == 'c'   ? "char *"
                    : type == 'i' ? "int *"
                                  : "__pyx_t_5scipy_6linalg_13cython_lapack_d *";
    }
    expected += ")";
    if (capsule.name() != expected) {
        throw py::import_error(std::string("SciPy's dstevx has an unknown signature: ") +
                               capsule.name());
    }
    if (!loaded) use_lapack({reinterpret_cast<decltype(Lapack::dstevx)>(capsule.get_pointer())});
    loaded = true;
}

py::tuple embed(const Graph& graph, Index n_vectors, const std::string& solver, double tolerance,
                Index max_products, std::uint64_t seed, const Context& context) {
    require(n_vectors > 0 && n_vectors <= graph.size, "expected at most one vector per node");
    load_lapack();
    const Solver choice = solver == "lanczos" ? Solver::lanczos : Solver::multilevel;
    Array<double> vectors({graph.size, n_vectors});
    const auto view = as_mutable_matrix(vectors);
    const Spectrum spectrum = without_gil([&] {
        return spectral_embedding(graph.view, {n_vectors, tolerance, max_products, seed}, choice,
                                  view, context);
    });
    return py::make_tuple(to_array(spectrum.values), vectors, to_array(spectrum.residuals),
                          spectrum.converged, spectrum.n_products);
}

py::tuple partition(const Graph& graph, const Array<double>& vectors, Index n_classes,
                    std::uint64_t seed, const Context& context) {
    const auto view = as_matrix(vectors);
    require(view.n_rows == graph.size, "expected one row of vectors per node");
    require(n_classes > 0 && n_classes <= std::min(view.n_rows, view.n_cols),
            "expected a vector per class");
    load_lapack();
    const Partition result =
        without_gil([&] { return discretize(graph.view, view, n_classes, seed, context); });
    return py::make_tuple(to_array(result.labels), result.ncut);
}

}  // namespace

void bind_spectral(py::module_& module) {
    module.def("spectral_embedding", &embed);
    module.def("discretize", &partition);
}

}  // namespace pyncut::bindings
