#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Copies the crests of a smooth map to `thin`, and writes 0 elsewhere. A pixel is on a crest if
/// it is the highest along the direction in which the map curves down most, measured over `span`
/// pixels each way: about the half-width of a ridge.
void thin_ridges(MatrixView<const float> soft, Index span, MatrixView<float> thin,
                 const Context& context);

}  // namespace pyncut
