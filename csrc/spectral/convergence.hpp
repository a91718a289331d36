#pragma once

#include <cmath>

#include "spectral/subspace.hpp"

namespace pyncut {

/// A value is off by at most its residual, and by at most residual^2 / gap, where the gap reaches
/// to the spectrum outside the block. The guess `edge` stands for that; being an
/// overestimate, it gets only half the credit.
template <class Real>
double error_from_gap(const Eigenpairs<Real>& pairs, Index i, double edge) {
    const double residual = pairs.residuals[i], gap = (edge - pairs.values[i]) / 2;
    return std::isfinite(gap) && gap > residual ? residual * residual / gap : residual;
}

/// Decides when an iteration ends, and reports its progress.
template <class Real>
class Convergence {
  public:
    /// No estimate is believed in the first `n_blind` rounds. Where most of the spectrum is one
    /// cluster, random vectors have small residuals, and the values below it take some rounds to
    /// emerge. An iteration has stalled after `patience` further rounds without a gain.
    Convergence(const Problem& problem, const Target& target, int n_blind, int patience,
                const Context& context)
        : floor_(problem.lower_bound()),
          target_(target),
          n_blind_(n_blind),
          patience_(patience),
          context_(context) {}

    /// Takes `error(i)`, an estimate of how far value i is off, and sets `pairs.converged`. In
    /// float it also ends, unconverged, once it is clear that double is needed.
    template <class Error>
    bool ends(Eigenpairs<Real>& pairs, const Error& error) {
        if (n_blind_-- > 0) return !std::isfinite(pairs.values[target_.n_wanted - 1]);
        // The largest ratios of what there is to what is allowed.
        double of_values = 0.0, of_residuals = 0.0;
        for (Index i = 0; i < target_.n_wanted; ++i) {
            const double value = pairs.values[i], estimate = error(i);
            if (!std::isfinite(value + estimate + pairs.residuals[i])) return true;
            // No true value is below the floor, so none is off by more than its height.
            of_values = std::max(of_values, std::min(estimate, value - floor_) /
                                                (target_.tolerance * scale(pairs, i) + 5e-13));
            of_residuals =
                std::max(of_residuals, pairs.residuals[i] / std::max(target_.tolerance, 1e-12));
        }
        const double excess = std::max(of_values, of_residuals);
        // While the values are still falling fast, their relative errors need not.
        const double last = pairs.values[target_.n_wanted - 1] - floor_;
        n_idle_ = excess < 0.9 * least_ || last + 1e-12 < 0.9 * last_ ? 0 : n_idle_ + 1;
        least_ = std::min(least_, excess), most_ = std::max(most_, excess), last_ = last;

        const bool stalled = n_idle_ >= patience_;
        has_stalled_ |= stalled;
        if (std::is_same_v<Real, float> && (stalled || scale(pairs, 0) < float_resolution))
            return true;
        // Among many nearly equal values, rounding can keep residuals above a tight tolerance.
        pairs.converged = of_values <= 1 && (of_residuals <= 1 || stalled);
        context_.report(pairs.converged ? 1.0 : 1 - std::log1p(least_) / std::log1p(most_));
        return pairs.converged;
    }

    bool has_stalled() const { return has_stalled_; }

  private:
    /// What the tolerance is a share of. Regularization lifts all values alike, and their vectors
    /// must still be told apart.
    double scale(const Eigenpairs<Real>& pairs, Index i) const {
        const double value = pairs.values[i];
        if (floor_ <= 0) return std::abs(value);
        return std::min(value, std::max(value - floor_, pairs.values.back() - pairs.values[0]));
    }

    /// Below this, an eigenvalue is lost in the rounding of float products.
    static constexpr double float_resolution = 1e-8;

    double floor_;
    const Target& target_;
    Index n_blind_;
    int patience_;
    const Context& context_;
    double least_ = HUGE_VAL, most_ = 0.0, last_ = HUGE_VAL;
    int n_idle_ = 0;
    bool has_stalled_ = false;
};

}  // namespace pyncut
