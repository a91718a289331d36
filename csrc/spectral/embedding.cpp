#include "spectral/embedding.hpp"

#include "spectral/lanczos.hpp"
#include "spectral/laplacian.hpp"
#include "spectral/multilevel.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

template <class Real>
Spectrum deliver(const Eigenpairs<Real>& pairs, Index n_wanted, MatrixView<double> vectors,
                 const Context& context) {
    parallel_for(vectors.n_rows, 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            std::copy_n(pairs.vectors.x[i], n_wanted, vectors[i + 1] - n_wanted);
        }
    });
    return {{pairs.values.begin(), pairs.values.begin() + n_wanted},
            {pairs.residuals.begin(), pairs.residuals.begin() + n_wanted},
            pairs.n_products,
            pairs.converged};
}

}  // namespace

Spectrum solve(const Problem& problem, const Target& target, Solver solver,
               MatrixView<double> vectors, const Context& context) {
    const bool small = is_small(problem, target.n_wanted);
    std::optional<Levels> levels;
    if (!small && solver == Solver::multilevel) {
        if (auto coarse = problem.coarsen(CoarseningFor::eigenvectors, context)) {
            levels.emplace(problem, std::move(*coarse), context);
        }
    }
    const Context rest = context.stage(0.2, 0.99);
    const auto attempt = [&]<class Real>(Real, const Target& goal) {
        return levels ? multilevel<Real>(*levels, goal, rest) : lanczos<Real>(problem, goal, rest);
    };

    Target remaining = target;
    if (!small && target.tolerance >= 1e-4 && fits_float(problem.mass())) {
        const auto pairs = attempt(0.0f, target);
        remaining.max_products -= pairs.n_products;
        // With less than half of the budget left, starting again would only end up further off.
        if (pairs.converged || 2 * remaining.max_products < target.max_products) {
            return deliver(pairs, target.n_wanted, vectors, context);
        }
    }
    Spectrum spectrum = deliver(attempt(0.0, remaining), target.n_wanted, vectors, context);
    spectrum.n_products += target.max_products - remaining.max_products;
    return spectrum;
}

Spectrum spectral_embedding(const AnyGraph& graph, Target target, Solver solver,
                            MatrixView<double> vectors, const Context& context) {
    const Laplacian problem(graph, context);
    const Index n_null = std::min(problem.n_constraints(), target.n_wanted);
    target.n_wanted -= n_null;
    Spectrum spectrum;
    if (target.n_wanted > 0) spectrum = solve(problem, target, solver, vectors, context);
    problem.write_null_vectors(vectors, n_null, context);
    spectrum.values.insert(spectrum.values.begin(), n_null, 0.0);
    spectrum.residuals.insert(spectrum.residuals.begin(), n_null, 0.0);
    context.report(1.0);
    return spectrum;
}

}  // namespace pyncut
