#include "spectral/null_space.hpp"

#include <cmath>

#include "support/parallel.hpp"

namespace pyncut {

NullSpace::NullSpace(Grouping components, std::span<const double> mass)
    : components_(std::move(components)), mass_(mass), volumes_(size() + 1) {
    for (Index i = 0; i < std::ssize(mass); ++i) volumes_[components_.group[i]] += mass[i];
    for (const double volume : volumes_) {
        require(volume < 1e300, "the graph's weights are too large to add up; scale them down");
    }
    if (volumes_.back() > 0) {
        volumes_.back() = HUGE_VAL;  // So the mean of the nodes in no component comes out as 0.
    } else {
        volumes_.pop_back();
    }
}

template <class Real>
void NullSpace::remove(MatrixView<Real> x, const Context& context) const {
    if (size() == 0) return;
    const Index width = x.n_cols;
    const auto& component = components_.group;
    const auto add = [&](Index begin, Index end, double* means) {
        for (Index i = begin; i < end; ++i) {
            const double share = mass_[i] / volumes_[component[i]];
            double* mean = means + component[i] * width;
            for (Index c = 0; c < width; ++c) mean[c] += share * x[i][c];
        }
    };
    const auto sums = parallel_sum(x.n_rows, 1024, std::ssize(volumes_) * width, context, add);
    const std::vector<Real> means(sums.begin(), sums.end());
    parallel_for(x.n_rows, 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Real* mean = &means[component[i] * width];
            for (Index c = 0; c < width; ++c) x[i][c] -= mean[c];
        }
    });
}

template void NullSpace::remove(MatrixView<float>, const Context&) const;
template void NullSpace::remove(MatrixView<double>, const Context&) const;

void NullSpace::write(MatrixView<double> vectors, Index first, Index n_vectors,
                      const Context& context) const {
    if (n_vectors == 0) return;
    std::vector<double> tail(size() + 1);  // The volume from each component on.
    for (Index c = size(); c-- > 0;) tail[c] = tail[c + 1] + volumes_[c];
    std::vector<double> own(n_vectors), later(n_vectors, 1 / std::sqrt(tail[0]));
    for (Index c = 0; c + 1 < n_vectors; ++c) {
        const double ratio = std::sqrt(tail[c + 1]) / std::sqrt(volumes_[c]);
        own[c + 1] = ratio / std::sqrt(tail[c]);
        later[c + 1] = -1 / ratio / std::sqrt(tail[c]);
    }
    parallel_for(vectors.n_rows, 4096, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Index column = components_.group[i] < size() ? components_.group[i] + 1 : -1;
            for (Index c = 0; c < n_vectors; ++c) {
                vectors[i][first + c] = c < column ? later[c] : c == column ? own[c] : 0.0;
            }
        }
    });
}

}  // namespace pyncut
