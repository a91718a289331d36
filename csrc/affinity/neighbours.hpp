// Exact nearest neighbours in any number of dimensions.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Sets row i of `found` to the other points that are nearest to point i, nearest first, and row i
/// of `squares` to their squared distances, which must be finite in float.
///
/// A k-d tree is searched for a whole leaf of points at once. In few dimensions that prunes nearly
/// everything, in O(n log n); in many it becomes a blocked comparison of all pairs.
void nearest_neighbours(MatrixView<const float> points, MatrixView<Node> found,
                        MatrixView<float> squares, const Context& context);

}  // namespace pyncut
