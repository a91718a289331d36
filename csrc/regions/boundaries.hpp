// Which regions touch, and what lies between them.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

struct Boundary {
    Node first, second;                   // Its regions.
    double strength = 0.0, length = 0.0;  // The contours summed over its faces, and their area.
};

/// Returns the boundaries in the order in which a scan meets them. Negative labels are outside.
/// `contours[p]` is the strength between pixel p and its successor along any axis, and
/// `face_areas` the area of a face across each axis.
std::vector<Boundary> find_boundaries(GridView<const Node> labels, const float* contours,
                                      const std::array<double, 3>& face_areas,
                                      const Context& context);

/// Each region's number of pixels, and the mean of their coordinates: four values a row.
void measure_regions(GridView<const Node> labels, MatrixView<double> measures);

}  // namespace pyncut
