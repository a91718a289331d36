// Which pixels of a detector's boundaries correspond to those that people drew.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Flat pixel numbers, ascending.
using PixelSpan = std::span<const Node>;

/// Per level: the detected pixels that match some truth, and the matched pixels of all truths.
struct MatchCounts {
    std::vector<std::int64_t> detected;
    std::vector<std::int64_t> truth;
};

/// Matches each of `levels` to each of `truths`, one to one and within `max_distance` pixels: the
/// largest matching, and among those the shortest (to within 1e-6 of a pixel for each pair).
///
/// A level starts from the matching of the one after it, so it costs in proportion to what differs.
MatchCounts match_boundaries(std::span<const PixelSpan> levels, std::span<const PixelSpan> truths,
                             Index n_rows, Index n_cols, double max_distance,
                             const Context& context);

}  // namespace pyncut
