// What only a walk around a mask can tell. Its cost follows the outline, not the area.
#pragma once

#include "proposals/pool.hpp"

namespace pyncut {

/// An outline is made of the sides of pixels. Pixels that meet at a corner are in one piece.
struct Outline {
    float left, top, right, bottom;  // The last two are exclusive.
    float length;
    float n_pieces, n_holes;
    float convex_area;  // The pixels in the hull of the sides' midpoints.
    float curvature;    // The mean, over the circles through midpoints 5 before and 5 after.
};

/// `regions` is the map of the pool's regions. Curvature leaves out the picture's frame.
void trace_outlines(const Pool& pool, MatrixView<const Node> regions, Index n_regions,
                    std::span<Outline> outlines, const Context& context);

}  // namespace pyncut
