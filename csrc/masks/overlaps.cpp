// A mask is a few ranges of region numbers. So its sum of any weight of regions is a few
// differences of that weight's running sum, and one running sum serves all masks. For an
// intersection, the weight is the region's number of pixels in the other mask.
#include "masks/overlaps.hpp"

#include <numeric>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr Index n_lanes = 16;  // The running sums of this many masks fill a cache line.
constexpr Index most_ranges = Index{1}
                              << 22;  // Held at one time, so that noise needs no gigabytes.

using Counts = std::array<Node, n_lanes>;

/// Pixels that lie in one region of each of two maps.
struct Piece {
    Node first, second, area;
};

struct Range {
    Node begin, end;
};

std::vector<Piece> shared_pieces(const MaskSet& first, const MaskSet& second,
                                 std::span<const Node> ignored) {
    require(first.n_rows == second.n_rows && first.n_cols == second.n_cols,
            "the masks must be of one shape");
    std::vector<Piece> pieces;
    Index ours = 0, theirs = 0, edge = 0;
    for (Node begin = 0, end; begin < first.n_pixels(); begin = end) {
        while (edge < std::ssize(ignored) && ignored[edge] <= begin) ++edge;
        end = std::min(first.end(ours), second.end(theirs));
        if (edge < std::ssize(ignored)) end = std::min(end, ignored[edge]);
        if (edge % 2 == 0)
            pieces.push_back({first.regions[ours], second.regions[theirs], end - begin});
        ours += first.end(ours) == end;
        theirs += second.end(theirs) == end;
    }
    return pieces;
}

/// Sets `sums[r][lane]` to the pixels that regions below r have in mask `shift + lane` of
/// `holders`.
void running_sums(std::span<const Piece> pieces, std::span<const Word> holders, Index shift,
                  std::vector<Counts>& sums) {
    std::ranges::fill(sums, Counts{});
    for (const Piece& piece : pieces) {
        const Word lanes = holders[piece.second] >> shift & ((Word{1} << n_lanes) - 1);
        for_each_bit(lanes, [&](int lane) { sums[piece.first + 1][lane] += piece.area; });
    }
    for (Index region = 1; region < std::ssize(sums); ++region) {
        for (Index lane = 0; lane < n_lanes; ++lane) sums[region][lane] += sums[region - 1][lane];
    }
}

Counts sum_over(std::span<const Range> ranges, const std::vector<Counts>& sums) {
    Counts total{};
    for (const auto [begin, end] : ranges) {
        const Counts &low = sums[begin], &high = sums[end];
        for (Index lane = 0; lane < n_lanes; ++lane) total[lane] += high[lane] - low[lane];
    }
    return total;
}

}  // namespace

std::vector<std::int64_t> mask_areas(const MaskSet& masks, std::span<const Node> ignored,
                                     const Context& context) {
    std::vector<Node> sums(masks.n_regions() + 1);
    for (const Piece& piece : shared_pieces(masks, masks, ignored))
        sums[piece.first + 1] += piece.area;
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    std::vector<std::int64_t> areas(masks.n_masks());
    parallel_for(masks.n_masks(), word_bits, context, [&](Index begin, Index end) {
        for (Index mask = begin; mask < end; ++mask) {
            for_each_range(masks.row(mask),
                           [&](Index low, Index high) { areas[mask] += sums[high] - sums[low]; });
        }
    });
    return areas;
}

void mask_iou(const MaskSet& first, const MaskSet& second, std::span<const Node> ignored,
              MatrixView<double> iou, const Context& context) {
    const auto pieces = shared_pieces(first, second, ignored);
    const auto first_areas = mask_areas(first, ignored, context);
    const auto second_areas = mask_areas(second, ignored, context);

    std::vector<Range> ranges;
    for (Index top = 0, bottom = 0; top < first.n_masks(); top = bottom) {
        ranges.clear();
        std::vector<std::size_t> offsets{0};
        while (bottom < first.n_masks() && std::ssize(ranges) < most_ranges) {
            for_each_range(first.row(bottom++), [&](Index low, Index high) {
                ranges.push_back({Node(low), Node(high)});
            });
            offsets.push_back(ranges.size());
        }
        parallel_for(second.n_masks(), word_bits, context, [&](Index begin, Index end) {
            const auto holders = second.holders(begin);
            std::vector<Counts> sums(first.n_regions() + 1);
            for (Index left = begin; left < end; left += n_lanes) {
                context.poll();
                running_sums(pieces, holders, left - begin, sums);
                for (Index row = top; row < bottom; ++row) {
                    const std::size_t from = offsets[row - top], to = offsets[row - top + 1];
                    const Counts shared =
                        sum_over(std::span(ranges).subspan(from, to - from), sums);
                    for (Index col = left; col < std::min(left + n_lanes, end); ++col) {
                        const Node both = shared[col - left];
                        const auto either = first_areas[row] + second_areas[col] - both;
                        iou[row][col] = both / std::max(static_cast<double>(either), 1.0);
                    }
                }
            }
        });
    }
}

}  // namespace pyncut
