// What adds up over the regions of a mask, or over the links that it cuts.
#pragma once

#include "proposals/pool.hpp"

namespace pyncut {

/// Sets `sums[i]` to the sum of the rows of `table` that mask i holds.
void region_sums(const Pool& pool, MatrixView<const double> table, MatrixView<double> sums,
                 const Context& context);

/// Sets `sums[i]` to the sum of the rows of `table` for the links that leave mask i, and then, in
/// two more columns, to the least weight among those links, and the largest of the links within.
void link_sums(const Pool& pool, const SparseGraph<float>& graph, MatrixView<const float> table,
               MatrixView<double> sums, const Context& context);

/// Compares each mask's histogram of `codes`, one for each pixel of `regions`, with that of the
/// rest of the picture. Sets the two columns of `results` to the chi-squared distance of their
/// shares, and to the number of bins that hold more than `share` of the mask.
void compare_histograms(const Pool& pool, std::span<const Node> regions, Index n_regions,
                        std::span<const std::uint8_t> codes, double share,
                        MatrixView<float> results, const Context& context);

}  // namespace pyncut
