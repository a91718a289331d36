// The entry points of the eigensolvers.
#pragma once

#include "spectral/subspace.hpp"

namespace pyncut {

enum class Solver { lanczos, multilevel };

struct Spectrum {
    std::vector<double> values, residuals;
    Index n_products = 0;  // Block products with the full problem.
    bool converged = true;
};

/// Writes the lowest M-orthonormal eigenvectors to the last `target.n_wanted` columns of
/// `vectors`. It works in float where that is enough, and in double otherwise.
Spectrum solve(const Problem& problem, const Target& target, Solver solver,
               MatrixView<double> vectors, const Context& context);

/// The same for `(D - W) x = value D x`, null vectors included.
Spectrum spectral_embedding(const AnyGraph& graph, Target target, Solver solver,
                            MatrixView<double> vectors, const Context& context);

}  // namespace pyncut
