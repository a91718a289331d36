#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Oriented energy of an image or a volume with any channels, scaled so that a step of height 1
/// in every channel gives 1.
///
/// Each orientation has an odd and an even filter, the first and second differences across an
/// elongated Gaussian. `thin` gets the largest energy where that orientation's phase crosses zero,
/// on the pixel before the crossing, and is 0 elsewhere.
void oriented_energy(GridView<const float> image, float* thin, const Context& context);

}  // namespace pyncut
