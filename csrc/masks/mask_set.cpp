#include "masks/mask_set.hpp"

#include <cstring>
#include <numeric>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// Transposes 64 x 64 bits, by swapping the off-diagonal halves of ever smaller squares.
void transpose(Word* rows) {
    Word low = 0xffffffff;
    for (int half = 32; half > 0; half /= 2, low ^= low << half) {
        for (int square = 0; square < word_bits; square += 2 * half) {
            for (int row = square; row < square + half; ++row) {
                const Word differing = (rows[row] >> half ^ rows[row + half]) & low;
                rows[row] ^= differing << half;
                rows[row + half] ^= differing;
            }
        }
    }
}

struct Box {
    Node left = std::numeric_limits<Node>::max(), top = left, right = 0, bottom = 0;

    void include(const Box& other) {
        left = std::min(left, other.left), top = std::min(top, other.top);
        right = std::max(right, other.right), bottom = std::max(bottom, other.bottom);
    }
};

}  // namespace

void MaskSet::check() const {
    const Index size = checked_pixels(n_rows, n_cols);
    require(n_regions() <= std::numeric_limits<Node>::max(), "there are 2^31 regions or more");
    require(n_runs() > 0 && regions.size() == starts.size(), "each run must have one region");
    bool tiles = starts.front() == 0 && starts.back() < size, is_known = true;
    for (Index run = 1; run < n_runs(); ++run) tiles &= starts[run - 1] < starts[run];
    for (const Node region : regions) is_known &= region >= 0 && region < n_regions();
    require(tiles, "the runs must cover the image, in order");
    require(is_known, "regions must be numbered from 0, and each must have a bit in members");
}

std::vector<Word> MaskSet::holders(Index first) const {
    std::vector<Word> words(n_regions());
    const Index count = std::min(word_bits, n_masks() - first);
    for (Index at = 0; at < members.n_cols; ++at) {
        Word* square = &words[at * word_bits];
        for (Index mask = 0; mask < count; ++mask) square[mask] = members[first + mask][at];
        transpose(square);
    }
    return words;
}

template <class T>
Runs column_runs(MatrixView<const T> image) {
    const Index n_rows = image.n_rows, n_cols = image.n_cols;
    checked_pixels(n_rows, n_cols);
    // The changes are found in memory order, and then dealt out to their columns.
    struct Change {
        Node row, col;
    };
    std::vector<Change> changes{{0, 0}};
    for (Node col = 1; col < n_cols; ++col) {
        if (image[0][col] != image[n_rows - 1][col - 1]) changes.push_back({0, col});
    }
    constexpr Index stretch = 64 / sizeof(T);
    for (Node row = 1; row < n_rows; ++row) {
        const T *line = image[row], *above = image[row - 1];
        for (Index begin = 0; begin < n_cols; begin += stretch) {
            const Index length = std::min(stretch, n_cols - begin);
            if (std::memcmp(line + begin, above + begin, length * sizeof(T)) == 0) continue;
            Word differing = 0;
            for (Index at = 0; at < length; ++at) {
                differing |= Word{line[begin + at] != above[begin + at]} << at;
            }
            for_each_bit(differing, [&](int at) { changes.push_back({row, Node(begin + at)}); });
        }
    }
    std::vector<Node> next(n_cols + 1);
    for (const Change& change : changes) ++next[change.col + Index{1}];
    std::partial_sum(next.begin(), next.end(), next.begin());
    Runs runs{std::vector<Node>(changes.size()), std::vector<Node>(changes.size())};
    for (const auto [row, col] : changes) {
        const Node run = next[col]++;
        runs.starts[run] = static_cast<Node>(col * n_rows + row);
        runs.values[run] = image[row][col];
    }
    return runs;
}

template Runs column_runs(MatrixView<const Node>);
template Runs column_runs(MatrixView<const std::uint8_t>);

void paint_mask(const MaskSet& masks, Index mask, MatrixView<std::uint8_t> image) {
    require(mask >= 0 && mask < masks.n_masks(), "there is no such mask");
    const Index n_rows = masks.n_rows, n_cols = masks.n_cols;
    // Mark where each column changes, and then carry the marks down, a whole row at a time.
    std::ranges::fill(image.flat(), 0);
    Index col = 0;
    std::uint8_t is_on = 0;
    for (Index run = 0; run < masks.n_runs(); ++run) {
        const Node region = masks.regions[run], start = masks.starts[run];
        if ((masks.members[mask][region / word_bits] >> region % word_bits & 1) == is_on) continue;
        while ((col + 1) * n_rows <= start) image[0][++col] = is_on;
        image[start - col * n_rows][col] ^= 1;
        is_on ^= 1;
    }
    while (++col < n_cols) image[0][col] = is_on;
    for (Index row = 1; row < n_rows; ++row) {
        std::uint8_t *line = image[row], *above = image[row - 1];
        for (Index at = 0; at < n_cols; ++at) line[at] ^= above[at];
    }
}

void mask_boxes(const MaskSet& masks, MatrixView<std::int64_t> boxes, const Context& context) {
    std::vector<Box> of_region(masks.n_regions()), of_word(masks.members.n_cols);
    const Node n_rows = static_cast<Node>(masks.n_rows);
    for (Index run = 0; run < masks.n_runs(); ++run) {
        const Node first = masks.starts[run], last = masks.end(run) - 1;
        Box box{first / n_rows, first % n_rows, last / n_rows + 1, last % n_rows + 1};
        if (box.right > box.left + 1) box.top = 0, box.bottom = n_rows;
        of_region[masks.regions[run]].include(box);
        of_word[masks.regions[run] / word_bits].include(box);
    }
    parallel_for(masks.n_masks(), word_bits, context, [&](Index begin, Index end) {
        for (Index mask = begin; mask < end; ++mask) {
            Box box;
            for (Index at = 0; at < masks.members.n_cols; ++at) {
                const Word word = masks.members[mask][at];
                if (word == ~Word{0}) {
                    box.include(of_word[at]);
                } else {
                    for_each_bit(word,
                                 [&](int bit) { box.include(of_region[at * word_bits + bit]); });
                }
            }
            if (box.right == 0) box = {0, 0, 0, 0};
            std::ranges::copy(std::array{box.left, box.top, box.right, box.bottom}, boxes[mask]);
        }
    });
}

}  // namespace pyncut
