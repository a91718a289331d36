#pragma once

#include "support/context.hpp"
#include "support/padded_grid.hpp"

namespace pyncut {

/// Sets `weights[p][k]` to `exp(-m / sigma)`, where m is the strongest contour on the line from
/// pixel p to `p + offsets[k]`, ends included, and to 0 if that pixel is off the grid.
///
/// The line steps along its longest axis and rounds the other coordinates half up. A diagonal
/// step also pays for the easiest way round its corner, so it cannot slip through a contour.
void intervening_contour_affinity(GridView<const float> contours, double sigma,
                                  std::span<const Offset> offsets, MatrixView<float> weights,
                                  const Context& context);

}  // namespace pyncut
