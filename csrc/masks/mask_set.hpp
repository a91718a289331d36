// Many masks of one image: a map of regions, and for each mask one bit per region.
//
// A position counts pixels down each column in turn, as COCO does: col * n_rows + row. The map is
// held as runs of positions, so the kernels' work follows the regions' outlines, not their areas.
#pragma once

#include <bit>
#include <limits>
#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

using Word = std::uint64_t;
constexpr Index word_bits = 64;

/// One mask as the positions at which it turns on, off, on and so forth.
using Edges = std::vector<Node>;

inline Index checked_pixels(Index n_rows, Index n_cols) {
    require(n_rows > 0 && n_cols > 0 && n_rows <= std::numeric_limits<Node>::max() / n_cols,
            "an image must have 1 to 2^31 - 1 pixels");
    return n_rows * n_cols;
}

template <class Visit>
void for_each_bit(Word word, const Visit& visit) {
    for (; word != 0; word &= word - 1) visit(std::countr_zero(word));
}

inline std::span<const Word> row_of(MatrixView<const Word> members, Index mask) {
    return members.rows(mask, mask + 1).flat();
}

/// Calls `visit(begin, end)` for each longest range of region numbers that a mask holds.
template <class Visit>
void for_each_range(std::span<const Word> mask, const Visit& visit) {
    Index begin = -1;
    Word carry = 0;
    for (Index at = 0; at < std::ssize(mask); ++at) {
        const Word word = mask[at];
        for_each_bit(word ^ (word << 1 | carry), [&](int bit) {
            if (begin >= 0) visit(begin, at * word_bits + bit);
            begin = begin < 0 ? at * word_bits + bit : -1;
        });
        carry = word >> 63;
    }
    if (carry != 0) visit(begin, std::ssize(mask) * word_bits);
}

/// Run k of the map begins at `starts[k]` and lies in region `regions[k]`. Mask i holds region r
/// if bit r % 64 of `members[i][r / 64]` is set. A region need not have any pixels.
struct MaskSet {
    Index n_rows;
    Index n_cols;
    std::span<const Node> starts;
    std::span<const Node> regions;
    MatrixView<const Word> members;

    Index n_masks() const { return members.n_rows; }
    Index n_regions() const { return members.n_cols * word_bits; }
    Index n_runs() const { return std::ssize(starts); }
    Node n_pixels() const { return static_cast<Node>(n_rows * n_cols); }
    Node end(Index run) const { return run + 1 < n_runs() ? starts[run + 1] : n_pixels(); }

    /// Throws unless the runs tile the image and every region has a bit. The kernels assume it.
    void check() const;

    /// For each region, which of the 64 masks from `first` on hold it.
    std::vector<Word> holders(Index first) const;

    std::span<const Word> row(Index mask) const { return row_of(members, mask); }
};

struct Runs {
    std::vector<Node> starts;
    std::vector<Node> values;
};

/// Returns the runs of equal values in a row-major image. `T` is `Node` or `std::uint8_t`.
template <class T>
Runs column_runs(MatrixView<const T> image);

/// Sets a row-major image to one mask, as 0 and 1.
void paint_mask(const MaskSet& masks, Index mask, MatrixView<std::uint8_t> image);

/// Sets each row to a mask's left, top, right and bottom, the last two exclusive; zeros if empty.
void mask_boxes(const MaskSet& masks, MatrixView<std::int64_t> boxes, const Context& context);

}  // namespace pyncut
