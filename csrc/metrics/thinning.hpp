// The pixels that the boundary benchmark scores: a map, thresholded and then thinned.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Flat pixel numbers, ascending.
using PixelList = std::vector<Node>;

/// Lists, for each of the ascending `thresholds`, the pixels of `strength` at or above it.
///
/// With `thin`, each set is first thinned until it stops changing, by algorithm A1 of Guo and Hall
/// (1989), "Parallel thinning with two-subiteration algorithms".
std::vector<PixelList> boundary_pixels(MatrixView<const double> strength,
                                       std::span<const double> thresholds, bool thin,
                                       const Context& context);

}  // namespace pyncut
