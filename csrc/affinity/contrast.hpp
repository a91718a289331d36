#pragma once

#include "support/context.hpp"
#include "support/padded_grid.hpp"

namespace pyncut {

/// Sets `attraction[p][k]` and `repulsion[p][k]` to the positive and negative parts of a difference
/// of two Gaussians, in the distance between the features of pixels p and `p + offsets[k]`, and to
/// 0 if that pixel is off the grid.
///
/// The Gaussians have equal areas, and widths `sigma` and `3 sigma`. Equal features get 1. Past its
/// trough the difference is held, so that the most unlike features repel no less than others.
void contrast_affinity(GridView<const float> features, double sigma,
                       std::span<const Offset> offsets, MatrixView<float> attraction,
                       MatrixView<float> repulsion, const Context& context);

}  // namespace pyncut
