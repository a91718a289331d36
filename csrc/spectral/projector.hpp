// Partial grouping (Yu and Shi 2004): linear constraints on the vectors of a cut.
#pragma once

#include "spectral/dense.hpp"
#include "spectral/laplacian.hpp"

namespace pyncut {

/// What must be equal in every vector.
struct Equalities {
    std::span<const Node> ties;  // Each node's set of equal nodes, or -1. Empty if there is none.
    Index n_ties = 0;
    SparseGraph<double> averages;  // Rows of weights on nodes; each adds up to 1.
    std::span<const Node> sets;    // Of each average. Adjacent ones in the same set are equal.

    bool empty() const { return n_ties == 0 && sets.empty(); }
};

/// The M-orthogonal projector on the vectors that meet some equalities.
///
/// Tied nodes get their mean, at a cost in proportion to their number. With C the differences of
/// the averages, the rest is `I - M^-1 C' (C M^-1 C')^+ C`, from a dense, rank-revealing factor.
class Projector {
  public:
    /// `mass` must outlive this object.
    Projector(const Equalities& equalities, std::span<const double> mass, const Context& context);

    /// The number of independent constraints.
    Index rank() const { return std::ssize(nodes_) - std::ssize(site_mass_) + factor_.rank; }

    template <class Real>
    void project(MatrixView<Real> x, const Context& context) const {
        apply(x, false, context);
    }

    /// The transpose, which takes from `L x` the forces that the constraints bear.
    template <class Real>
    void project_products(MatrixView<Real> lx, const Context& context) const {
        apply(lx, true, context);
    }

  private:
    void factorize(const Context& context);
    template <class Real>
    void apply(MatrixView<Real> x, bool transpose, const Context& context) const;

    // A site is a tied set, or another node that an average reads.
    std::span<const double> mass_;
    std::vector<Node> nodes_;
    Members members_{{}, 0};  // Of each site, as places in `nodes_`.
    std::vector<double> site_mass_;
    OwnedGraph rows_, columns_;  // C over the sites, and its transpose.
    Orthonormalizer factor_;
    Matrix<double> factor_transposed_;
};

}  // namespace pyncut
