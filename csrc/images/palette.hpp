#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Sorts colours, one a row, into shades numbered from 0, of which none is empty. The shade with
/// the largest sum of squares along one channel is split at its mean there, again and again.
void quantize(MatrixView<const float> colours, Index most_shades, Node* shades,
              const Context& context);

}  // namespace pyncut
