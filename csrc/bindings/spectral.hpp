// What the bindings of the plain and the guided cuts share.
#pragma once

#include "bindings/graphs.hpp"
#include "spectral/embedding.hpp"

namespace pyncut::bindings {

/// Takes LAPACK from SciPy. Importing that is slow, so it waits for the first call that needs it.
void load_lapack();

inline Solver solver_named(const std::string& name) {
    if (name == "auto") return Solver::automatic;
    return name == "lanczos" ? Solver::lanczos : Solver::multilevel;
}

using Solve = std::function<Spectrum(MatrixView<double>)>;

/// Runs `solve` without the GIL; returns (values, vectors, residuals, converged, n_products).
py::tuple embedding_of(Index n_rows, const Target& target, const Solve& solve);

void bind_guided(py::module_& module);

}  // namespace pyncut::bindings
