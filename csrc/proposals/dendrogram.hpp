#pragma once

#include "support/views.hpp"

namespace pyncut {

/// Lines up the n leaves of a hierarchy so that each of its regions is a stretch of the line.
///
/// `pairs` lists the n - 1 merges in order, each by one leaf from either side. Writes each leaf's
/// place, and, for each gap between two places, the number of the merge that closes it.
void order_leaves(MatrixView<const Node> pairs, std::span<Node> places, std::span<Node> closers);

}  // namespace pyncut
