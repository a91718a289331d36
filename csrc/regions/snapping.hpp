#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Carries labels from a grid to one at least as large, and puts their boundaries on its edges.
///
/// Near a boundary, each pixel picks among the labels around it by how near they are and by how
/// well its colour matches theirs there. Colour counts for as much as it tells those labels
/// apart, so boundaries follow sharp edges exactly and stay smooth through texture and noise.
///
/// `colours` is `levels` on the small grid, in [0, 1]. Pixels outside `mask` get -1. Every label
/// that has a pixel inside the mask keeps one.
void snap_labels(GridView<const Node> labels, GridView<const float> colours,
                 GridView<const std::uint16_t> levels, const bool* mask, Node* snapped,
                 const Context& context);

}  // namespace pyncut
