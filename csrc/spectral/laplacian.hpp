#pragma once

#include "spectral/null_space.hpp"
#include "spectral/problem.hpp"

namespace pyncut {

/// The arrays of a `SparseGraph` that nobody else owns.
struct OwnedGraph {
    std::vector<Index> starts;
    std::vector<Node> neighbours;
    std::vector<double> weights;

    SparseGraph<double> view() const { return {starts, neighbours, weights}; }
};

/// A node that counts itself as one more strong neighbour gets the classical Jacobi weights: 2/3
/// on a path, 4/5 on a grid, and nearly 1 on a wide stencil.
std::vector<double> jacobi_diagonal(const Degrees& degrees);

/// The plain normalized cut: `L = D - W`, away from its null space, which is known exactly.
class Laplacian final : public Problem {
  public:
    /// M is D, with 1 for a node without links. The graph's arrays must outlive this object.
    Laplacian(const AnyGraph& graph, const Context& context);
    Laplacian(const AnyGraph& graph, std::span<const double> more_mass, const Context& context);
    Laplacian(OwnedGraph graph, std::vector<double> mass, const Context& context);

    std::span<const double> mass() const override { return degrees_.total; }
    void multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const override;
    void multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const override;
    double upper_bound() const override;
    std::span<const double> relaxation() const override { return relaxation_; }
    Index n_constraints() const override { return null_space_.size(); }
    void project(MatrixView<float> x, const Context& context) const override;
    void project(MatrixView<double> x, const Context& context) const override;
    std::optional<Coarsening> coarsen(CoarseningFor use, const Context& context) const override;

    const NullSpace& null_space() const { return null_space_; }

  private:
    void finish(const Context& context);

    OwnedGraph storage_;
    AnyGraph graph_;
    Degrees degrees_;
    std::vector<double> relaxation_;
    NullSpace null_space_;
};

}  // namespace pyncut
