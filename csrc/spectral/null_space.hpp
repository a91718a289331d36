#pragma once

#include "graphs/structure.hpp"

namespace pyncut {

/// The vectors that are constant on each component, and that a Laplacian maps to exactly 0.
class NullSpace {
  public:
    NullSpace() = default;

    /// A node whose group is `components.n_groups` is in none. `mass` must outlive this object.
    NullSpace(Grouping components, std::span<const double> mass);

    Index size() const { return components_.n_groups; }

    /// Subtracts from each column its mean over each component.
    template <class Real>
    void remove(MatrixView<Real> x, const Context& context) const;

    /// Fills `n_vectors <= size()` columns from `first` on with an M-orthonormal basis: the
    /// constant, and then each component against all later ones.
    void write(MatrixView<double> vectors, Index first, Index n_vectors,
               const Context& context) const;

  private:
    Grouping components_;
    std::span<const double> mass_;
    std::vector<double> volumes_;
};

}  // namespace pyncut
