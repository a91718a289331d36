#include "spectral/laplacian.hpp"

#include "graphs/product.hpp"
#include "spectral/aggregation.hpp"
#include "support/parallel.hpp"

namespace pyncut {

std::vector<double> jacobi_diagonal(const Degrees& degrees) {
    std::vector<double> diagonal = degrees.outward;
    for (Index i = 0; i < std::ssize(diagonal); ++i) diagonal[i] += degrees.strongest[i];
    return diagonal;
}

Laplacian::Laplacian(const AnyGraph& graph, const Context& context)
    : graph_(graph), degrees_(degrees(graph, context)) {
    std::ranges::replace(degrees_.total, 0.0, 1.0);
    finish(context);
}

Laplacian::Laplacian(const AnyGraph& graph, std::span<const double> more_mass,
                     const Context& context)
    : graph_(graph), degrees_(degrees(graph, context)) {
    for (Index i = 0; i < size(); ++i) degrees_.total[i] += more_mass[i];
    std::ranges::replace(degrees_.total, 0.0, 1.0);
    finish(context);
}

Laplacian::Laplacian(OwnedGraph graph, std::vector<double> mass, const Context& context)
    : storage_(std::move(graph)), graph_(storage_.view()), degrees_(degrees(graph_, context)) {
    degrees_.total = std::move(mass);
    finish(context);
}

void Laplacian::finish(const Context& context) {
    relaxation_ = jacobi_diagonal(degrees_);
    null_space_ = NullSpace(connected_components(graph_, context), mass());
}

void Laplacian::multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const {
    pyncut::multiply<Product::laplacian>(graph_, x, first, y);
}

void Laplacian::multiply(MatrixView<const double> x, Index first, MatrixView<double> y) const {
    pyncut::multiply<Product::laplacian>(graph_, x, first, y);
}

double Laplacian::upper_bound() const {
    double radius = 0.0;  // Gershgorin's.
    for (Index i = 0; i < size(); ++i) radius = std::max(radius, degrees_.outward[i] / mass()[i]);
    return 2 * radius;
}

void Laplacian::project(MatrixView<float> x, const Context& context) const {
    null_space_.remove(x, context);
}

void Laplacian::project(MatrixView<double> x, const Context& context) const {
    null_space_.remove(x, context);
}

std::optional<Coarsening> Laplacian::coarsen(CoarseningFor use, const Context& context) const {
    Grouping grouping = aggregate<Product::laplacian>(graph_, degrees_, use, context);
    if (grouping.n_groups == size()) return {};
    auto problem = std::make_unique<Laplacian>(contract(graph_, degrees_, grouping, context),
                                               group_sums(grouping, mass()), context);
    return Coarsening{std::move(grouping), std::move(problem)};
}

}  // namespace pyncut
