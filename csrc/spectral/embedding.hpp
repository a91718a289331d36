// The entry points of the eigensolvers.
#pragma once

#include "spectral/multigrid.hpp"
#include "spectral/null_space.hpp"
#include "spectral/subspace.hpp"

namespace pyncut {

/// `automatic` is `multilevel`, but for a plain graph that expands.
enum class Solver { lanczos, multilevel, automatic };

struct Spectrum {
    std::vector<double> values, residuals;
    Index n_products = 0;  // Block products with the full problem.
    bool converged = true;
};

/// The levels on which to solve a problem, or null where Lanczos is to do all the work.
std::unique_ptr<Levels> make_levels(const Problem& problem, Index n_wanted, Solver solver,
                                    const Context& context);

/// Writes the lowest M-orthonormal eigenvectors to the last `target.n_wanted` columns of
/// `vectors`. It works in float where that is enough, and in double otherwise.
Spectrum solve(const Problem& problem, const Levels* levels, const Target& target,
               MatrixView<double> vectors, const Context& context);

/// The same for a problem that projects `null_space` away, with those vectors put back in their
/// place. It leaves in `levels` those that it made, if any.
Spectrum embed(const Problem& problem, const NullSpace& null_space, Target target, Solver solver,
               std::unique_ptr<Levels>& levels, MatrixView<double> vectors, const Context& context);

/// The same for `(D - W) x = value D x`.
Spectrum spectral_embedding(const AnyGraph& graph, Target target, Solver solver,
                            MatrixView<double> vectors, const Context& context);

}  // namespace pyncut
