#include "spectral/laplacian.hpp"

#include <cmath>

#include "graphs/product.hpp"
#include "spectral/aggregation.hpp"
#include "support/parallel.hpp"

namespace pyncut {

Laplacian::Laplacian(const AnyGraph& graph, const Context& context)
    : graph_(graph), degrees_(degrees(graph, context)) {
    std::ranges::replace(degrees_.total, 0.0, 1.0);
    finish(context);
}

Laplacian::Laplacian(OwnedGraph graph, std::vector<double> mass, const Context& context)
    : storage_(std::move(graph)), graph_(storage_.view()), degrees_(degrees(graph_, context)) {
    degrees_.total = std::move(mass);
    finish(context);
}

void Laplacian::finish(const Context& context) {
    // A node that counts itself as one more strong neighbour gets the classical Jacobi weights:
    // 2/3 on a path, 4/5 on a grid, and nearly 1 on a wide stencil.
    relaxation_ = degrees_.outward;
    for (Index i = 0; i < size(); ++i) relaxation_[i] += degrees_.strongest[i];
    components_ = connected_components(graph_, context);
    volumes_.resize(components_.n_groups);
    for (Index i = 0; i < size(); ++i) volumes_[components_.group[i]] += degrees_.total[i];
    for (const double volume : volumes_) {
        require(volume < 1e300, "the graph's weights are too large to add up; scale them down");
    }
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

template <class Real>
void Laplacian::remove_means(MatrixView<Real> x, const Context& context) const {
    const Index width = x.n_cols;
    const auto& component = components_.group;
    const auto add = [&](Index begin, Index end, double* means) {
        for (Index i = begin; i < end; ++i) {
            const double share = mass()[i] / volumes_[component[i]];
            double* mean = means + component[i] * width;
            for (Index c = 0; c < width; ++c) mean[c] += share * x[i][c];
        }
    };
    const auto sums = parallel_sum(size(), 1024, components_.n_groups * width, context, add);
    const std::vector<Real> means(sums.begin(), sums.end());
    parallel_for(size(), 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Real* mean = &means[component[i] * width];
            for (Index c = 0; c < width; ++c) x[i][c] -= mean[c];
        }
    });
}

void Laplacian::project(MatrixView<float> x, const Context& context) const {
    remove_means(x, context);
}

void Laplacian::project(MatrixView<double> x, const Context& context) const {
    remove_means(x, context);
}

std::optional<Coarsening> Laplacian::coarsen(CoarseningFor use, const Context& context) const {
    Grouping grouping = aggregate(*this, graph_, degrees_, use, context);
    if (grouping.n_groups == size()) return {};
    std::vector<double> coarse_mass(grouping.n_groups);
    for (Index i = 0; i < size(); ++i) coarse_mass[grouping.group[i]] += mass()[i];
    auto problem = std::make_unique<Laplacian>(contract(graph_, degrees_, grouping, context),
                                               std::move(coarse_mass), context);
    return Coarsening{std::move(grouping), std::move(problem)};
}

void Laplacian::write_null_vectors(MatrixView<double> vectors, Index n_vectors,
                                   const Context& context) const {
    std::vector<double> tail(components_.n_groups + 1);  // The volume from each component on.
    for (Index c = components_.n_groups; c-- > 0;) tail[c] = tail[c + 1] + volumes_[c];
    std::vector<double> own(n_vectors), later(n_vectors, 1 / std::sqrt(tail[0]));
    for (Index c = 0; c + 1 < n_vectors; ++c) {
        const double ratio = std::sqrt(tail[c + 1]) / std::sqrt(volumes_[c]);
        own[c + 1] = ratio / std::sqrt(tail[c]);
        later[c + 1] = -1 / ratio / std::sqrt(tail[c]);
    }
    parallel_for(size(), 4096, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Index column = components_.group[i] + 1;
            for (Index c = 0; c < n_vectors; ++c) {
                vectors[i][c] = c < column ? later[c] : c == column ? own[c] : 0.0;
            }
        }
    });
}

}  // namespace pyncut
