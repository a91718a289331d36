#pragma once

#include "support/simd.hpp"
#include "support/views.hpp"

namespace pyncut {

/// A displacement in planes, rows and columns.
using Offset = std::array<Index, 3>;

/// The layout of a grid inside a margin, in which a displacement is a fixed step in memory and
/// no loop needs to know about borders.
struct PaddedGrid {
    Shape shape;
    Offset margin;

    Index extent(int axis) const { return shape[axis] + 2 * margin[axis]; }
    Index size() const { return extent(0) * extent(1) * extent(2); }
    Index step(const Offset& by) const { return (by[0] * extent(1) + by[1]) * extent(2) + by[2]; }

    /// Where the line `plane * rows + row` of the grid proper starts.
    Index line_start(Index line) const {
        return step({line / shape[1] + margin[0], line % shape[1] + margin[1], margin[2]});
    }

    /// Zeros, with room to spare for a vector that starts at the last value.
    Matrix<float> zeros() const { return {1, size() + 4 * simd_padding, 0.0f}; }
};

}  // namespace pyncut
