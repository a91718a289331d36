// Bringing an image of any type and range to one scale. A mask is null, or has a flag per pixel.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// The brightest normalized value. It is a power of two, so no 8-bit value falls near a rounding
/// tie, and the same picture in another type or unit gives exactly the same levels.
constexpr int white_level = 4096;

/// Maps a robust range of the pixels inside the mask to [0, white_level], and the others to 0.
///
/// The range ignores specks (values that fewer than two neighbours reach) and then the seven most
/// extreme pixels on each side. Hot pixels so have no say, while a 3 x 3 object or a line does.
/// Returns false, having written nothing, if a pixel inside the mask is not finite.
template <class Value>
bool normalize(GridView<const Value> image, const bool* mask, GridView<std::uint16_t> levels,
               const Context& context);

}  // namespace pyncut
