// Sheets, threads and grains that are too thin to be seen on a working grid.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Separates the thin structures of a volume from the ground that they lie in.
///
/// The ground is what a grey opening and closing leave, by a box that extends `reach` each way.
/// A thin structure is a connected set of voxels that stands out from it, well above the noise,
/// and is neither a speck nor the mere rim of something thick.
///
/// `kinds` gets 1 on bright structures, 2 on dark ones and 0 elsewhere, and `ground` gets the
/// volume with them painted out. Returns whether there are any; if not, both hold nothing of use.
bool lift_thin(GridView<const std::uint16_t> levels, const bool* mask, const Shape& reach,
               std::uint8_t* kinds, std::uint16_t* ground, const Context& context);

}  // namespace pyncut
