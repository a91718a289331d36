#pragma once

#include "spectral/problem.hpp"

namespace pyncut {

/// The arrays of a `SparseGraph` that nobody else owns.
struct OwnedGraph {
    std::vector<Index> starts;
    std::vector<Node> neighbours;
    std::vector<double> weights;

    SparseGraph<double> view() const { return {starts, neighbours, weights}; }
};

/// The plain normalized cut: `L = D - W`, away from its null space, which is known exactly.
class Laplacian final : public Problem {
  public:
    /// M is D, with 1 for a node without links. The graph's arrays must outlive this object.
    Laplacian(const AnyGraph& graph, const Context& context);
    Laplacian(OwnedGraph graph, std::vector<double> mass, const Context& context);

    std::span<const double> mass() const override { return degrees_.total; }
    void multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const override;
    void multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const override;
    double upper_bound() const override;
    std::span<const double> relaxation() const override { return relaxation_; }
    Index n_constraints() const override { return components_.n_groups; }
    void project(MatrixView<float> x, const Context& context) const override;
    void project(MatrixView<double> x, const Context& context) const override;
    std::optional<Coarsening> coarsen(CoarseningFor use, const Context& context) const override;

    /// Fills the first `n_vectors <= n_constraints()` columns with M-orthonormal null vectors: the
    /// constant, and then each component against all smaller ones.
    void write_null_vectors(MatrixView<double> vectors, Index n_vectors,
                            const Context& context) const;

  private:
    void finish(const Context& context);
    template <class Real>
    void remove_means(MatrixView<Real> x, const Context& context) const;

    OwnedGraph storage_;
    AnyGraph graph_;
    Degrees degrees_;
    std::vector<double> relaxation_;
    Grouping components_;
    std::vector<double> volumes_;
};

}  // namespace pyncut
