// The areas of masks and of their intersections, without a visit to any pixel.
#pragma once

#include "masks/mask_set.hpp"

namespace pyncut {

/// Counts each mask's pixels outside the mask `ignored`, whose edges must ascend.
std::vector<std::int64_t> mask_areas(const MaskSet& masks, std::span<const Node> ignored,
                                     const Context& context);

/// Sets `iou[i][j]` to the intersection over union of masks i of `first` and j of `second`, outside
/// `ignored`; 0 if the union is empty. It is quickest when `second` has the fewer masks.
void mask_iou(const MaskSet& first, const MaskSet& second, std::span<const Node> ignored,
              MatrixView<double> iou, const Context& context);

}  // namespace pyncut
