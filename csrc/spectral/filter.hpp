#pragma once

#include <cmath>
#include <numeric>

#include "spectral/projector.hpp"
#include "spectral/subspace.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"

namespace pyncut {

/// A Chebyshev polynomial in `M^-1 L` that is small on [low, high] and grows below it.
struct Filter {
    double low, high;
    Index degree;

    /// The logarithm of what each further degree multiplies a value below `low` by.
    double growth(double value) const {
        return std::acosh((high + low - 2 * value) / (high - low));
    }

    /// Damps what lies well above the block's values, and lifts the lowest of them by a bounded
    /// factor, so that they do not drown the others. No value is expected below `origin`.
    static Filter above(const std::vector<double>& values, double origin, double high,
                        Index max_degree) {
        const double edge = std::min(values.back(), 0.9 * high);
        const double low =
            std::min(origin + (1.5 * (edge - origin) + 1e-12 * high), std::midpoint(edge, high));
        const double growth = Filter{low, high, 1}.growth(std::min(values[0], edge));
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

}  // namespace pyncut
