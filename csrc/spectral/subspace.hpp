// What the eigensolvers share: blocks of vectors, and the best vectors within their span.
#pragma once

#include <vector>

#include "spectral/dense.hpp"
#include "spectral/problem.hpp"

namespace pyncut {

/// Vectors, one per column, with their products.
template <class Real>
struct Block {
    Matrix<Real> x, lx;

    Block() = default;
    Block(Index n, Index width) : x(n, width), lx(n, width) {}
    Index width() const { return x.n_cols; }
};

/// What is asked of a solve.
struct Target {
    Index n_wanted;
    double tolerance;
    Index max_products;
    std::uint64_t seed;
};

/// Approximate eigenpairs: first the wanted ones, then spare ones that speed those up.
template <class Real>
struct Eigenpairs {
    Block<Real> vectors;
    std::vector<double> values;     // Ascending; infinite for a column of zeros.
    std::vector<double> residuals;  // |L x - value M x| in the norm of M's inverse.
    Index n_products = 0;
    bool converged = false;
};

/// Operations on blocks for one problem. Each is one pass over memory.
template <class Real>
class Subspace {
  public:
    using Basis = std::vector<Block<Real>*>;

    Subspace(const Problem& problem, const Context& context)
        : problem_(problem), context_(context), mass_(problem.mass()) {}

    /// Random feasible vectors in which no mode is favoured.
    void randomize(MatrixView<Real> x, std::uint64_t seed) const;

    void multiply(Block<Real>& block) const;

    /// Makes the last block M-orthonormal, and orthogonal to the others, which must be so
    /// already. Columns that bring nothing new become zero.
    void orthonormalize(const Basis& basis) const;

    /// Rayleigh-Ritz: sets `best` to the lowest pairs in the span of `basis`, and returns their
    /// values. It computes the last block's products; the others must have theirs. If `step` is
    /// given, it gets the part of `best` that lies outside the first block. Both may be in `basis`.
    std::vector<double> extract(const Basis& basis, Block<Real>& best,
                                Block<Real>* step = nullptr) const;

    /// Updates `pairs.residuals`, and writes the residual vectors to `out` if it has rows.
    void measure(Eigenpairs<Real>& pairs, MatrixView<Real> out = {}) const;

  private:
    Matrix<Real> weighted(MatrixView<const Real> x, Index begin, Index end) const;

    const Problem& problem_;
    const Context& context_;
    std::span<const double> mass_;
};

}  // namespace pyncut
