#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Resamples a grid, by area along axes that shrink and linearly along those that grow. Levels
/// (`std::uint16_t`) are rounded to whole ones, so flat areas stay flat, and scaled to [0, 1].
///
/// Where it grows, value i stands for the point `i + anchor`: 0.5 for a pixel's centre, and 1 for
/// the corner after it, where a contour map's values lie.
template <class Value>
void resize(GridView<const Value> source, double anchor, GridView<float> target,
            const Context& context);

}  // namespace pyncut
