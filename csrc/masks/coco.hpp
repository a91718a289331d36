// COCO's two ways to write a mask: the lengths of its runs as text, and polygons.
#pragma once

#include <string>
#include <string_view>

#include "masks/mask_set.hpp"

namespace pyncut {

/// Returns each mask's compressed `counts`.
std::vector<std::string> encode_counts(const MaskSet& masks, const Context& context);

/// Returns the lengths of the runs in compressed `counts`, the first of which is off.
std::vector<std::int64_t> decode_counts(std::string_view text);

/// Returns the union of polygons, each x0, y0, x1, y1 and so on, with the pixels that COCO's own
/// tools give it. A pixel's centre lies at (col + 0.5, row + 0.5).
Edges polygon_edges(const std::vector<std::vector<double>>& polygons, Index n_rows, Index n_cols);

}  // namespace pyncut
