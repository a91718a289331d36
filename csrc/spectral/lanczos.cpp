#include "spectral/lanczos.hpp"

#include <cmath>
#include <limits>

#include "spectral/convergence.hpp"
#include "spectral/filter.hpp"
#include "support/simd.hpp"

namespace pyncut {
namespace {

constexpr Index n_steps = 3;  // Between restarts.

template <class Real>
Eigenpairs<Real> exact_pairs(const Problem& problem, Block<double>& best,
                             std::vector<double> values, const Context& context) {
    Subspace<double>(problem, context).multiply(best);
    Eigenpairs<Real> pairs{
        Block<Real>(problem.size(), best.width()), std::move(values), {}, 2, true};
    std::ranges::copy(best.x.flat(), pairs.vectors.x.data);
    std::ranges::copy(best.lx.flat(), pairs.vectors.lx.data);
    Subspace<Real>(problem, context).measure(pairs);
    return pairs;
}

/// With S = M^-1/2 L M^-1/2 and P the projector in those coordinates, it decomposes
/// `P S P + penalty (I - P)`, in which all that is not feasible comes last.
template <class Real>
Eigenpairs<Real> solve_dense(const Problem& problem, Index width, const Context& context) {
    const Index n = problem.size(), count = std::min(width, n - problem.n_constraints());
    const auto mass = problem.mass();
    const double penalty = 2 * problem.upper_bound();
    const Subspace<double> exact(problem, context);
    Block<double> all(n, round_up(n, simd_padding)), best(n, width);
    std::ranges::fill(all.x.flat(), 0.0);
    for (Index i = 0; i < n; ++i) all.x[i][i] = 1 / std::sqrt(mass[i]);
    problem.project(all.x, context);
    exact.multiply(all);
    for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < n; ++j) all.lx[i][j] /= mass[i];
    }
    problem.project(all.lx, context);
    for (Index i = 0; i < n; ++i) {
        for (Index j = i; j < n; ++j) {
            all.lx[i][j] = std::sqrt(mass[i]) * (all.lx[i][j] - penalty * all.x[i][j]);
        }
        all.lx[i][i] += penalty;
    }

    auto [values, vectors] = symmetric_eigen(all.lx, n, count, context);
    for (double& value : values) value = std::max(value, problem.lower_bound());
    values.resize(width, std::numeric_limits<double>::infinity());
    for (Index i = 0; i < n; ++i) {
        for (Index c = 0; c < width; ++c)
            best.x[i][c] = c < count ? vectors[c][i] / std::sqrt(mass[i]) : 0.0;
    }
    return exact_pairs<Real>(problem, best, std::move(values), context);
}

/// Where constraints leave few directions among many nodes, a few random vectors span them all.
template <class Real>
Eigenpairs<Real> solve_in_span(const Problem& problem, Index width, const Context& context) {
    const Index n = problem.size(), n_free = n - problem.n_constraints();
    const Subspace<double> exact(problem, context);
    Block<double> all(n, round_up(n_free + 4, simd_padding)), best(n, width);
    exact.randomize(all.x, 0);
    exact.orthonormalize({&all});
    auto values = exact.extract({&all}, best);
    return exact_pairs<Real>(problem, best, std::move(values), context);
}

}  // namespace

Index block_width(Index n_wanted) {
    return round_up(n_wanted + std::max<Index>(4, n_wanted / 4), simd_padding);
}

bool is_small(const Problem& problem, Index n_wanted) {
    return problem.size() - problem.n_constraints() <=
           std::max<Index>(96, (n_steps + 2) * block_width(n_wanted));
}

template <class Real>
Eigenpairs<Real> lanczos(const Problem& problem, const Target& target, const Context& context,
                         Eigenpairs<Real> start) {
    const Index n = problem.size(), width = block_width(target.n_wanted);
    if (is_small(problem, target.n_wanted)) {
        const bool mostly_fixed = problem.projector() && problem.n_constraints() > n / 2 + 128;
        return mostly_fixed ? solve_in_span<Real>(problem, width, context)
                            : solve_dense<Real>(problem, width, context);
    }

    const Subspace<Real> subspace(problem, context);
    Eigenpairs<Real> pairs = std::move(start);
    const bool is_fresh = pairs.values.empty();
    if (is_fresh) {
        pairs = {Block<Real>(n, width), {}, {}, 1};
        subspace.randomize(pairs.vectors.x, target.seed);
        pairs.values = subspace.extract({&pairs.vectors}, pairs.vectors);
    }
    std::array<Block<Real>, n_steps> krylov;
    for (auto& block : krylov) block = Block<Real>(n, width);

    const auto error = [&](Index i) { return error_from_gap(pairs, i, pairs.values.back()); };
    Convergence<Real> convergence(problem, target, is_fresh ? 2 : 1, 3, context);
    while (true) {
        subspace.measure(pairs);
        const Index max_degree =
            std::min<Index>(1000, (target.max_products - pairs.n_products - 1) / n_steps);
        if (convergence.ends(pairs, error) || max_degree < 1) return pairs;

        const double floor = problem.lower_bound();
        const double origin =
            floor == 0 ? 0 : std::max(floor, pairs.values[0] - 2 * pairs.residuals[0]);
        const auto filter = Filter::above(pairs.values, origin, problem.upper_bound(), max_degree);
        typename Subspace<Real>::Basis basis{&pairs.vectors};
        for (auto& block : krylov) {
            if (basis.size() > 1) subspace.multiply(*basis.back());
            filter.apply(problem, *basis.back(), block, context);
            basis.push_back(&block);
            subspace.orthonormalize(basis);
        }
        subspace.extract(basis, pairs.vectors);
        // Again, projected and with fresh products. Otherwise rounding errors could grow into an
        // infeasible vector, and those of the large values would swamp the small ones.
        problem.project(pairs.vectors.x, context);
        pairs.values = subspace.extract({&pairs.vectors}, pairs.vectors);
        pairs.n_products += n_steps * filter.degree + 1;
    }
}

template Eigenpairs<float> lanczos(const Problem&, const Target&, const Context&,
                                   Eigenpairs<float>);
template Eigenpairs<double> lanczos(const Problem&, const Target&, const Context&,
                                    Eigenpairs<double>);

}  // namespace pyncut
