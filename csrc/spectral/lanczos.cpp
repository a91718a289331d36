#include "spectral/lanczos.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "spectral/convergence.hpp"
#include "spectral/projector.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace pyncut {
namespace {

constexpr Index n_steps = 3;  // Between restarts.

/// A Chebyshev polynomial in `M^-1 L` that is small on [low, high] and grows below it.
struct Filter {
    double low, high;
    Index degree;

    /// Damps what lies well above the block's values, and lifts the lowest of them by a bounded
    /// factor, so that they do not drown the others. No value is expected below `origin`.
    static Filter above(const std::vector<double>& values, double origin, double high,
                        Index max_degree) {
        const double edge = std::min(values.back(), 0.9 * high);
        const double low =
            std::min(origin + (1.5 * (edge - origin) + 1e-12 * high), std::midpoint(edge, high));
        const double growth =
            std::acosh((high + low - 2 * std::min(values[0], edge)) / (high - low));
        const double degree = std::min(std::ceil(4.0 / growth), double(max_degree));
        return {low, high, std::max<Index>(1, static_cast<Index>(degree))};
    }

    /// Sets `to.x` to the polynomial of `from.x`, by the three-term recurrence. `from.lx` must be
    /// known, and `to.lx` is scratch.
    template <class Real>
    void apply(const Problem& problem, const Block<Real>& from, Block<Real>& to,
               const Context& context) const {
        const auto mass = problem.mass();
        const Index width = from.width();
        const double half = (high - low) / 2;
        // With t = 1 - (A - low) / half, T(k+1) = 2 t T(k) - T(k-1); the small term is kept apart.
        for (Index k = 0; k < degree; ++k) {
            const MatrixView<const Real> current = k == 0 ? from.x : to.x;
            const MatrixView<const Real> previous = k <= 1 ? from.x : to.lx;
            const double factor = (k == 0 ? 1 : 2) / half;
            parallel_for(problem.size(), run_length, context, [&](Index begin, Index end) {
                const Matrix<Real> run(end - begin, width);
                if (k > 0) problem.multiply(current, begin, run);
                const auto shift = Real(factor * low);
                for (Index i = begin; i < end; ++i) {
                    const Real *x = current[i], *old = previous[i];
                    const Real* lx = k > 0 ? run[i - begin] : from.lx[i];
                    const auto divisor = Real(mass[i] / factor);
                    Real* next = to.lx[i];
#pragma GCC ivdep
                    for (Index c = 0; c < width; ++c) {
                        next[c] = x[c] + ((x[c] - old[c]) + (shift * x[c] - lx[c] / divisor));
                    }
                }
            });
            std::swap(to.x, to.lx);
            if (problem.projector()) problem.projector()->project<Real>(to.x, context);
        }
    }
};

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
Eigenpairs<Real> lanczos(const Problem& problem, const Target& target, const Context& context) {
    const Index n = problem.size(), width = block_width(target.n_wanted);
    if (is_small(problem, target.n_wanted)) {
        const bool mostly_fixed = problem.projector() && problem.n_constraints() > n / 2 + 128;
        return mostly_fixed ? solve_in_span<Real>(problem, width, context)
                            : solve_dense<Real>(problem, width, context);
    }

    const Subspace<Real> subspace(problem, context);
    Eigenpairs<Real> pairs{Block<Real>(n, width), {}, {}, 1};
    std::array<Block<Real>, n_steps> krylov;
    for (auto& block : krylov) block = Block<Real>(n, width);
    subspace.randomize(pairs.vectors.x, target.seed);
    pairs.values = subspace.extract({&pairs.vectors}, pairs.vectors);

    // A value is off by at most its residual, and by at most residual^2 / gap, where the gap
    // reaches to the spectrum outside the block. The last spare value stands for that edge; being
    // an overestimate, it gets only half the credit.
    const auto error = [&](Index i) {
        const double residual = pairs.residuals[i],
                     gap = (pairs.values.back() - pairs.values[i]) / 2;
        return std::isfinite(gap) && gap > residual ? residual * residual / gap : residual;
    };
    Convergence<Real> convergence(problem, target, 2, 3, context);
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

template Eigenpairs<float> lanczos(const Problem&, const Target&, const Context&);
template Eigenpairs<double> lanczos(const Problem&, const Target&, const Context&);

}  // namespace pyncut
