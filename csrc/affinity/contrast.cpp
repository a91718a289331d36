#include "affinity/contrast.hpp"

#include <cmath>

#include "support/parallel.hpp"

namespace pyncut {

void contrast_affinity(GridView<const float> features, double sigma,
                       std::span<const Offset> offsets, MatrixView<float> attraction,
                       MatrixView<float> repulsion, const Context& context) {
    // With g the wide Gaussian, the narrow one is g^9, and 3 g^9 - g is least where g^8 = 1 / 27.
    const float rate = float(1 / std::max(18 * sigma * sigma, 1e-30)), trough = std::log(27.0f) / 8;
    const auto [planes, rows, cols] = features.shape;
    const auto link = [&](const float* a, const float* b) {
        float distance = 0.0f;
        for (Index c = 0; c < features.n_channels; ++c) distance += (a[c] - b[c]) * (a[c] - b[c]);
        const float g = std::exp(-std::min(rate * distance, trough)), cube = g * g * g;
        return (3 * cube * cube * cube - g) / 2;
    };
    parallel_for(features.n_pixels(), 1 + 65536 / (std::ssize(offsets) * features.n_channels + 1),
                 context, [&](Index begin, Index end) {
                     for (Index p = begin; p < end; ++p) {
                         const Offset at{p / cols / rows, p / cols % rows, p % cols};
                         for (Index k = 0; k < std::ssize(offsets); ++k) {
                             const Index plane = at[0] + offsets[k][0], row = at[1] + offsets[k][1],
                                         col = at[2] + offsets[k][2];
                             const bool inside = plane >= 0 && plane < planes && row >= 0 &&
                                                 row < rows && col >= 0 && col < cols;
                             const float weight =
                                 inside ? link(features.data + p * features.n_channels,
                                               features.at(plane, row, col))
                                        : 0.0f;
                             attraction[p][k] = std::max(0.0f, weight),
                             repulsion[p][k] = std::max(0.0f, -weight);
                         }
                     }
                 });
    context.report(1.0);
}

}  // namespace pyncut
