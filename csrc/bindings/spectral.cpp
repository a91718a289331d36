#include "bindings/spectral.hpp"

#include "spectral/partition.hpp"

namespace pyncut::bindings {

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

py::tuple embedding_of(Index n_rows, const Target& target, const Solve& solve) {
    require(target.n_wanted > 0 && target.n_wanted <= n_rows,
            "expected at most one vector per node");
    load_lapack();
    Array<double> vectors({n_rows, target.n_wanted});
    const auto view = as_mutable_matrix(vectors);
    const Spectrum spectrum = without_gil([&] { return solve(view); });
    return py::make_tuple(to_array(spectrum.values), vectors, to_array(spectrum.residuals),
                          spectrum.converged, spectrum.n_products);
}

namespace {

py::tuple embed(const Graph& graph, Index n_vectors, const std::string& solver, double tolerance,
                Index max_products, std::uint64_t seed, const Context& context) {
    const Target target{n_vectors, tolerance, max_products, seed};
    return embedding_of(graph.size, target, [&](MatrixView<double> vectors) {
        return spectral_embedding(graph.view, target, solver_named(solver), vectors, context);
    });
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
    bind_guided(module);
}

}  // namespace pyncut::bindings
