// What a kind of cut tells the eigensolvers about itself.
#pragma once

#include <memory>
#include <optional>

#include "graphs/structure.hpp"
#include "support/context.hpp"

namespace pyncut {

class Problem;
class Projector;

/// A smaller problem whose unknowns are groups of the finer one's.
struct Coarsening {
    Grouping grouping;
    std::unique_ptr<Problem> problem;
};

enum class CoarseningFor {
    eigenvectors,    // Must keep every low mode, even if little shrinks.
    preconditioner,  // Must shrink.
};

/// The pencil `L x = value M x`: L is symmetric, and M is diagonal and positive.
/// Blocks of vectors are padded to a multiple of `simd_padding` columns.
class Problem {
  public:
    virtual ~Problem() = default;

    /// The diagonal of M.
    virtual std::span<const double> mass() const = 0;
    Index size() const { return std::ssize(mass()); }

    /// Sets `y` to rows [first, first + y.n_rows) of `L x`. Several threads call this at once.
    virtual void multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const = 0;
    virtual void multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const = 0;

    /// No eigenvalue is larger.
    virtual double upper_bound() const = 0;

    /// No eigenvalue is smaller. At 0, the lowest values are taken to lie near it. Any other bound
    /// may be far off, so the solvers then measure values from the lowest that they have seen.
    virtual double lower_bound() const { return 0.0; }

    /// The least quotient of the diagonals of L and M. Read only if `lower_bound` is not 0.
    virtual double least_quotient() const { return 0.0; }

    /// A diagonal R close to that of L, with `2 R - L` positive, so that Jacobi steps converge.
    virtual std::span<const double> relaxation() const = 0;

    /// The number of directions that `project` removes.
    virtual Index n_constraints() const { return 0; }

    /// Projects the columns, M-orthogonally, on the space in which eigenvectors are sought.
    virtual void project(MatrixView<float>, const Context&) const {}
    virtual void project(MatrixView<double>, const Context&) const {}

    /// The part of `project` whose space L does not map to itself, and which products and
    /// residuals therefore need too.
    virtual const Projector* projector() const { return nullptr; }

    /// Without a coarse problem, Lanczos does all the work.
    virtual std::optional<Coarsening> coarsen(CoarseningFor, const Context&) const { return {}; }
};

/// Whether float has the range for vectors and products on these scales. Zeros do not count.
inline bool fits_float(std::span<const double> scales) {
    return std::ranges::all_of(scales, [](double s) { return s == 0 || (s > 1e-18 && s < 1e18); });
}

}  // namespace pyncut
