// What the kernels of object proposals share: masks as bit sets over a graph of small regions.
#pragma once

#include "graphs/graph.hpp"
#include "masks/mask_set.hpp"

namespace pyncut {

/// One row per mask, laid out as in `MaskSet`. The regions are numbered so that neighbours in the
/// hierarchy are neighbours in the row, which makes a mask a few ranges of numbers.
using Pool = MatrixView<const Word>;

inline bool holds(std::span<const Word> mask, Index region) {
    return mask[region / word_bits] >> (region % word_bits) & 1;
}

template <class Visit>
void for_each_member(std::span<const Word> mask, const Visit& visit) {
    for (Index at = 0; at < std::ssize(mask); ++at) {
        for_each_bit(mask[at], [&](int bit) { visit(at * word_bits + bit); });
    }
}

/// Throws unless the masks have one bit for each region, and no bit set beyond them.
inline void check_pool(const Pool& pool, Index n_regions) {
    require(n_regions > 0 && pool.n_cols == ceil_div(n_regions, word_bits),
            "expected one bit for each region");
    for (Index mask = 0; n_regions % word_bits && mask < pool.n_rows; ++mask) {
        require(pool[mask][pool.n_cols - 1] >> (n_regions % word_bits) == 0,
                "a mask has stray bits");
    }
}

}  // namespace pyncut
