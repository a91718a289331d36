#include "spectral/embedding.hpp"

#include <cstring>

#include "spectral/filtering.hpp"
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

bool float_may_serve(const Problem& problem, const Target& target) {
    return !is_small(problem, target.n_wanted) && target.tolerance >= 1e-4 &&
           fits_float(problem.mass());
}

/// Lays out the null vectors, and those that `find(target)` writes to the last columns.
template <class Find>
Spectrum with_null_vectors(const Problem& problem, const NullSpace& null_space, Target target,
                           MatrixView<double> vectors, const Context& context, const Find& find) {
    // Only negative values can come before the zeros.
    const Index n_vectors = target.n_wanted;
    target.n_wanted = problem.lower_bound() < 0
                          ? std::min(n_vectors, problem.size() - problem.n_constraints())
                          : std::max<Index>(n_vectors - null_space.size(), 0);
    Spectrum spectrum = target.n_wanted > 0 ? find(target) : Spectrum{};
    const Index n_before = std::ranges::lower_bound(spectrum.values, 0.0) - spectrum.values.begin();
    const Index n_null = std::min(null_space.size(), n_vectors - n_before);
    const Index first = n_vectors - target.n_wanted, n_after = n_vectors - n_before - n_null;
    for (Index i = 0; i < vectors.n_rows && problem.lower_bound() < 0 && n_null > 0; ++i) {
        std::memmove(vectors[i], vectors[i] + first, n_before * sizeof(double));
        std::memmove(vectors[i] + n_before + n_null, vectors[i] + first + n_before,
                     n_after * sizeof(double));
    }
    null_space.write(vectors, n_before, n_null, context);
    for (auto* list : {&spectrum.values, &spectrum.residuals}) {
        list->insert(list->begin() + n_before, n_null, 0.0);
        list->resize(n_vectors);
    }
    return spectrum;
}

}  // namespace

std::unique_ptr<Levels> make_levels(const Problem& problem, Index n_wanted, Solver solver,
                                    const Context& context) {
    if (is_small(problem, n_wanted) || solver == Solver::lanczos) return {};
    auto coarse = problem.coarsen(CoarseningFor::eigenvectors, context);
    return coarse ? std::make_unique<Levels>(problem, std::move(*coarse), context) : nullptr;
}

Spectrum solve(const Problem& problem, const Levels* levels, const Target& target,
               MatrixView<double> vectors, const Context& context) {
    const Context rest = context.stage(0.2, 0.99);
    const auto attempt = [&]<class Real>(Real, const Target& goal) {
        return levels ? multilevel<Real>(*levels, goal, rest) : lanczos<Real>(problem, goal, rest);
    };

    Target remaining = target;
    if (float_may_serve(problem, target)) {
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

Spectrum embed(const Problem& problem, const NullSpace& null_space, Target target, Solver solver,
               std::unique_ptr<Levels>& levels, MatrixView<double> vectors,
               const Context& context) {
    return with_null_vectors(problem, null_space, target, vectors, context, [&](Target rest) {
        levels = make_levels(problem, rest.n_wanted, solver, context);
        return solve(problem, levels.get(), rest, vectors, context);
    });
}

Spectrum spectral_embedding(const AnyGraph& graph, Target target, Solver solver,
                            MatrixView<double> vectors, const Context& context) {
    const Laplacian problem(graph, context);
    const auto find = [&](Target rest) {
        if (solver == Solver::automatic && float_may_serve(problem, rest) &&
            expands(graph, block_width(rest.n_wanted))) {
            const auto pairs = filtered_iteration(problem, rest, context.stage(0.0, 0.2));
            if (pairs.converged) return deliver(pairs, rest.n_wanted, vectors, context);
            rest.max_products -= pairs.n_products;
        }
        const auto levels = make_levels(problem, rest.n_wanted, solver, context);
        Spectrum spectrum = solve(problem, levels.get(), rest, vectors, context);
        spectrum.n_products += target.max_products - rest.max_products;
        return spectrum;
    };
    const Spectrum spectrum =
        with_null_vectors(problem, problem.null_space(), target, vectors, context, find);
    context.report(1.0);
    return spectrum;
}

}  // namespace pyncut
