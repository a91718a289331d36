#pragma once

#include <complex>

#include "spectral/problem.hpp"

namespace pyncut {

/// The entries of a sparse Hermitian matrix. Both triangles are listed, and duplicates add.
struct HermitianEntry {
    Node row, col;
    std::complex<double> value;
};

/// The directed cut (Yu and Shi 2001): the Laplacian of the attraction, plus a positive
/// semidefinite Hermitian matrix that turns the phase along each relation.
///
/// Unknowns 2 p and 2 p + 1 are the real and imaginary parts at node p, so every value comes twice.
class DirectedLaplacian final : public Problem {
  public:
    /// The mass is that of `attraction`, which must count the relations too.
    DirectedLaplacian(std::unique_ptr<Problem> attraction, std::vector<HermitianEntry> entries);

    std::span<const double> mass() const override { return mass_; }
    void multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const override;
    void multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const override;
    double upper_bound() const override { return 2.0; }
    std::span<const double> relaxation() const override { return relaxation_; }
    std::optional<Coarsening> coarsen(CoarseningFor use, const Context& context) const override;

  private:
    template <class Real>
    void apply(MatrixView<const Real> x, Index first, MatrixView<Real> y) const;

    std::unique_ptr<Problem> attraction_;
    std::vector<HermitianEntry> entries_;  // Sorted, without duplicates.
    std::vector<double> mass_, relaxation_;
};

}  // namespace pyncut
