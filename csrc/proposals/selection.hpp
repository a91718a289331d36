// Picking masks one at a time, each for its score and for its difference from those before it.
#pragma once

#include "proposals/pool.hpp"

namespace pyncut {

struct SelectionRule {
    double penalty;      // A mask's merit is its score less this times its largest IoU with a pick.
    double max_overlap;  // A mask with a larger IoU than this with a pick is dropped.
    Index max_count;
};

struct Selection {
    std::vector<Index> masks;
    std::vector<double> merits;  // They never rise.
};

/// With a penalty, this is maximal marginal relevance. Without, it clusters the masks on overlap,
/// and keeps the best of each cluster. A row of `regions` is left, top, right, bottom and area.
Selection select_masks(const Pool& pool, MatrixView<const Node> regions,
                       std::span<const float> scores, const SelectionRule& rule,
                       const Context& context);

}  // namespace pyncut
