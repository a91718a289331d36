#include "metrics/thinning.hpp"

#include <bit>
#include <limits>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// 64 pixels of a row, the leftmost in the lowest bit. The rules below decide all of them at once.
using Word = std::uint64_t;

Word at_least_two(Word a, Word b, Word c, Word d) {
    return (a & b) | (c & d) | ((a | b) & (c | d));
}

/// The pixels that a pass may remove. x1 to x8 are their neighbours, in anticlockwise order from
/// the east in the first pass and from the west in the second.
Word removable(Word x1, Word x2, Word x3, Word x4, Word x5, Word x6, Word x7, Word x8) {
    const Word a1 = x1 | x2, a2 = x3 | x4, a3 = x5 | x6, a4 = x7 | x8;
    const Word b1 = x2 | x3, b2 = x4 | x5, b3 = x6 | x7, b4 = x8 | x1;
    const Word c1 = ~x1 & b1, c2 = ~x3 & b2, c3 = ~x5 & b3, c4 = ~x7 & b4;
    const Word joins_nothing = (c1 | c2 | c3 | c4) & ~at_least_two(c1, c2, c3, c4);
    const Word is_no_end = at_least_two(a1, a2, a3, a4) & at_least_two(b1, b2, b3, b4);
    const Word is_enclosed = a1 & a2 & a3 & a4 & b1 & b2 & b3 & b4;
    const Word faces_the_pass = ~((b1 | ~x8) & x1);
    return joins_nothing & is_no_end & ~is_enclosed & faces_the_pass;
}

/// A binary image inside a frame of empty words, so that every pixel has neighbours.
class BitImage {
  public:
    BitImage(Index n_rows, Index n_cols)
        : n_cols_(n_cols), stride_(ceil_div(n_cols, 64) + 2), words_((n_rows + 2) * stride_) {}

    void set(Node pixel) {
        const Index row = pixel / n_cols_, col = pixel % n_cols_;
        words_[(row + 1) * stride_ + col / 64 + 1] |= Word{1} << (col % 64);
    }

    PixelList pixels() const {
        PixelList list;
        for (Index i = 0; i < std::ssize(words_); ++i) {
            const Index first = (i / stride_ - 1) * n_cols_ + (i % stride_ - 1) * 64;
            for (Word word = words_[i]; word != 0; word &= word - 1) {
                list.push_back(static_cast<Node>(first + std::countr_zero(word)));
            }
        }
        return list;
    }

    void thin(const Context& context) {
        // A word is settled once both kinds of pass have seen its neighbourhood as it is now.
        std::vector<std::uint8_t> passes_due(words_.size(), 2);
        std::vector<std::pair<Index, Word>> removals;
        for (int pass = 0, n_idle = 0; n_idle < 2; ++pass) {
            removals.clear();
            for (Index i = 0; i < std::ssize(words_); ++i) {
                if (passes_due[i] == 0) continue;
                --passes_due[i];
                if (words_[i] == 0) continue;
                if (const Word gone = removed_from(i, pass)) removals.emplace_back(i, gone);
            }
            for (const auto& [i, gone] : removals) {
                words_[i] &= ~gone;
                for (const Index j : {i - stride_, i, i + stride_}) {
                    std::fill_n(&passes_due[j - 1], 3, 2);
                }
            }
            n_idle = removals.empty() ? n_idle + 1 : 0;
            context.poll();
        }
    }

  private:
    Word east(Index i) const { return words_[i] >> 1 | words_[i + 1] << 63; }
    Word west(Index i) const { return words_[i] << 1 | words_[i - 1] >> 63; }

    Word removed_from(Index i, int pass) const {
        const Index up = i - stride_, down = i + stride_;
        const Word e = east(i), ne = east(up), n = words_[up], nw = west(up);
        const Word w = west(i), sw = west(down), s = words_[down], se = east(down);
        return words_[i] & (pass % 2 == 0 ? removable(e, ne, n, nw, w, sw, s, se)
                                          : removable(w, sw, s, se, e, ne, n, nw));
    }

    Index n_cols_;
    Index stride_;
    std::vector<Word> words_;
};

}  // namespace

std::vector<PixelList> boundary_pixels(MatrixView<const double> strength,
                                       std::span<const double> thresholds, bool thin,
                                       const Context& context) {
    require(strength.size() <= std::numeric_limits<Node>::max(), "the map has too many pixels");
    require(std::ranges::is_sorted(thresholds), "thresholds must ascend");
    const Index n_levels = std::ssize(thresholds);
    if (n_levels == 0) return {};

    std::vector<PixelList> last_seen_at(n_levels);
    for (Node pixel = 0; pixel < strength.size(); ++pixel) {
        const double value = strength.data[pixel];
        if (!(value >= thresholds[0])) continue;
        const Index n_passed = std::ranges::upper_bound(thresholds, value) - thresholds.begin();
        last_seen_at[n_passed - 1].push_back(pixel);
    }

    // Only a level that adds pixels to the one above it needs an image of its own.
    std::vector<std::pair<Index, BitImage>> distinct;
    BitImage image(strength.n_rows, strength.n_cols);
    for (Index level = n_levels - 1; level >= 0; --level) {
        for (const Node pixel : last_seen_at[level]) image.set(pixel);
        if (!last_seen_at[level].empty()) distinct.emplace_back(level, image);
        context.poll();
    }

    std::vector<PixelList> levels(n_levels);
    parallel_for(std::ssize(distinct), 1, context, [&](Index i, Index) {
        auto& [level, bits] = distinct[i];
        if (thin) bits.thin(context);
        levels[level] = bits.pixels();
    });
    for (Index level = n_levels - 2; level >= 0; --level) {
        if (last_seen_at[level].empty()) levels[level] = levels[level + 1];
    }
    return levels;
}

}  // namespace pyncut
