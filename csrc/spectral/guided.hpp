#pragma once

#include <cmath>

#include "graphs/signed.hpp"
#include "spectral/projector.hpp"

namespace pyncut {

/// The normalized cut with repulsion, regularization and constraints (Yu 2003).
///
/// With attraction A, repulsion R and a regularization delta for each node, `L = D_A - A + R +
/// delta` and `M = D_A + D_R + 2 delta`. L is applied as the Laplacian of `A - R` plus the diagonal
/// `D_R + delta`, here called the ground. Repulsion makes L indefinite.
class GuidedLaplacian final : public Problem {
  public:
    /// The signed graph is the sum of `base` and `extra`. Their arrays must outlive this object.
    GuidedLaplacian(const AnyGraph& base, const SparseGraph<double>& extra,
                    std::span<const double> regularization, const Context& context);
    GuidedLaplacian(OwnedGraph graph, std::vector<double> ground, std::vector<double> mass,
                    const Context& context);

    /// Completes the problem. The arrays must outlive this object.
    void constrain(const Equalities& equalities, const Context& context);

    std::span<const double> mass() const override { return mass_; }
    void multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const override;
    void multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const override;
    double upper_bound() const override { return upper_bound_; }
    double lower_bound() const override { return lower_bound_; }
    double least_quotient() const override { return least_quotient_; }
    std::span<const double> relaxation() const override { return relaxation_; }
    Index n_constraints() const override;
    void project(MatrixView<float> x, const Context& context) const override;
    void project(MatrixView<double> x, const Context& context) const override;
    const Projector* projector() const override { return projector_ ? &*projector_ : nullptr; }
    std::optional<Coarsening> coarsen(CoarseningFor use, const Context& context) const override;

    /// The problem of any groups, of which the last `n_rigid` hold tied nodes.
    Coarsening contracted(Grouping grouping, Index n_rigid, const Context& context) const;

    AnyOverlay graph() const { return overlay(base_, extra_); }
    std::span<const double> ground() const { return ground_; }
    /// The mass, but with 0 for a node without links.
    std::span<const double> volumes() const { return volumes_; }
    /// Of the components without ground.
    const NullSpace& null_space() const { return null_space_; }

    /// Rows of the transition matrix `I - M^-1 (D_A - A)`, which is `D^-1 W` on a plain graph.
    OwnedGraph transitions(std::span<const Node> nodes) const;

  private:
    void survey(const std::vector<SignedDegree>& of_base,
                const std::vector<SignedDegree>& of_extra);
    template <class Real>
    void apply(MatrixView<const Real> x, Index first, MatrixView<Real> y) const;
    Grouping free_components(const Context& context) const;
    void merge_equals(const Equalities& equalities, Grouping& grouping) const;
    void inherit_averages(const Equalities& finer, std::span<const Node> group,
                          const Context& context);

    OwnedGraph storage_, averages_;
    std::vector<Index> no_links_;
    AnyGraph base_;
    SparseGraph<double> extra_;
    std::vector<double> ground_, mass_, volumes_, relaxation_;
    std::vector<double> sizes_;  // The magnitudes of each node's links to others.
    Degrees attraction_;         // In `base_`, for coarsening.
    double lower_bound_ = HUGE_VAL, least_quotient_ = HUGE_VAL, upper_bound_ = 0.0;
    bool repels_ = false;  // Whether `base_` has negative links.
    Equalities equalities_;
    std::optional<Projector> projector_;
    NullSpace null_space_;
};

}  // namespace pyncut
