// In compressed counts, each length from the fourth on is replaced by its difference from the one
// two before it. Each number is then written in two's complement, five bits to a character and the
// lowest first. A sixth bit says that more follow, and '0' is added to make the character
// printable.
#include "masks/coco.hpp"

#include <cmath>
#include <utility>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr int digit_bits = 5, digit_mask = 31, sign_bit = 16, more_bit = 32;

class CountWriter {
  public:
    void end_run(Node position) {
        const Node length = position - std::exchange(start_, position);
        Node value = length - (n_runs_ > 2 ? lengths_[n_runs_ % 2] : 0);
        lengths_[n_runs_++ % 2] = length;
        for (; value < -sign_bit || value >= sign_bit; value >>= digit_bits) {
            text.push_back(static_cast<char>('0' + (value & digit_mask) + more_bit));
        }
        text.push_back(static_cast<char>('0' + (value & digit_mask)));
    }

    std::string text;

  private:
    Node start_ = 0, lengths_[2] = {};
    Index n_runs_ = 0;
};

// Polygons are traced as digital lines on a grid this much finer than the pixels. A column's centre
// lies between the fine columns `fine * col + half` and the next.
constexpr Index fine = 5, half = 2;

struct Point {
    Index x, y;
};

/// Rounds as COCO does: towards zero after adding a half, which matters left of and above the
/// image.
Index rounded(double value) { return static_cast<Index>(value + 0.5); }

/// Returns the upper fine row of the step in which a side goes between fine columns x and x + 1.
Index crossing(Point from, Point to, Index x) {
    const bool is_flat = std::abs(to.x - from.x) >= std::abs(to.y - from.y);
    if (is_flat ? from.x > to.x : from.y > to.y) std::swap(from, to);
    const Index across = to.x - from.x, down = to.y - from.y;
    if (is_flat) {
        const double slope = static_cast<double>(down) / across;
        return rounded(from.y + slope * (x - from.x + (down < 0)));
    }
    const double slope = static_cast<double>(across) / down;
    Index before = 0, after = down;
    while (after - before > 1) {
        const Index middle = (before + after) / 2;
        const bool has_crossed = (rounded(from.x + slope * middle) > x) == (across > 0);
        (has_crossed ? after : before) = middle;
    }
    return from.y + before;
}

/// Returns where the outline crosses the columns' centres, in order. Each column has an even
/// number.
Edges outline_edges(const std::vector<double>& polygon, Index n_rows, Index n_cols) {
    require(polygon.size() % 2 == 0, "a polygon must have an x and a y for each corner");
    for (const double value : polygon) {
        require(std::abs(value) < 1e10, "a polygon's coordinates must be finite, and below 1e10");
    }
    const auto corner = [&](std::size_t at) {
        return Point{rounded(fine * polygon[at]), rounded(fine * polygon[at + 1])};
    };
    const auto centres_before = [](Index place, Index limit) {
        return std::clamp<Index>(ceil_div(place - half, fine), 0, limit);
    };
    Edges edges;
    for (std::size_t at = 0; at < polygon.size(); at += 2) {
        const Point from = corner(at), to = corner((at + 2) % polygon.size());
        const Index end = centres_before(std::max(from.x, to.x), n_cols);
        for (Index col = centres_before(std::min(from.x, to.x), n_cols); col < end; ++col) {
            const Index row = centres_before(crossing(from, to, fine * col + half), n_rows);
            edges.push_back(static_cast<Node>(col * n_rows + row));
        }
    }
    std::ranges::sort(edges);
    return edges;
}

}  // namespace

std::vector<std::string> encode_counts(const MaskSet& masks, const Context& context) {
    std::vector<std::string> texts(masks.n_masks());
    parallel_for(masks.n_masks(), word_bits, context, [&](Index begin, Index end) {
        const auto holders = masks.holders(begin);
        std::array<CountWriter, word_bits> writers;
        Word are_on = 0;
        for (Index run = 0; run < masks.n_runs(); ++run) {
            const Word changed = are_on ^ holders[masks.regions[run]];
            for_each_bit(changed, [&](int mask) { writers[mask].end_run(masks.starts[run]); });
            are_on ^= changed;
        }
        for (Index mask = begin; mask < end; ++mask) {
            writers[mask - begin].end_run(masks.n_pixels());
            texts[mask] = std::move(writers[mask - begin].text);
        }
    });
    return texts;
}

std::vector<std::int64_t> decode_counts(std::string_view text) {
    std::vector<std::int64_t> lengths;
    std::int64_t value = 0;
    int shift = 0;
    for (const char character : text) {
        const int digit = character - '0';
        require(digit >= 0 && digit < 2 * more_bit, "counts has a character outside '0' to 'o'");
        require(shift < 40, "counts has a number that is too long");
        value |= std::int64_t{digit & digit_mask} << shift;
        shift += digit_bits;
        if (digit & more_bit) continue;
        if (digit & sign_bit) value -= std::int64_t{1} << shift;
        if (lengths.size() > 2) value += lengths[lengths.size() - 2];
        require(std::in_range<Node>(value) && value >= 0, "counts has a run of impossible length");
        lengths.push_back(std::exchange(value, 0));
        shift = 0;
    }
    require(shift == 0, "counts ends in the middle of a number");
    return lengths;
}

Edges polygon_edges(const std::vector<std::vector<double>>& polygons, Index n_rows, Index n_cols) {
    checked_pixels(n_rows, n_cols);
    std::vector<std::pair<Node, Node>> spans;
    for (const auto& polygon : polygons) {
        const Edges edges = outline_edges(polygon, n_rows, n_cols);
        for (std::size_t at = 1; at < edges.size(); at += 2)
            spans.emplace_back(edges[at - 1], edges[at]);
    }
    std::ranges::sort(spans);
    Edges joined;
    for (const auto& [begin, end] : spans) {
        if (!joined.empty() && begin <= joined.back()) {
            joined.back() = std::max(joined.back(), end);
        } else if (begin < end) {
            joined.insert(joined.end(), {begin, end});
        }
    }
    return joined;
}

}  // namespace pyncut
