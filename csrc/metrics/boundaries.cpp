#include "metrics/boundaries.hpp"

#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "metrics/matching.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr double cost_per_pixel = 1 << 30;

// On a grid many matchings are equally short, and precision depends on which one is taken. A
// trace of noise in each cost singles one out, whatever the levels that were solved before, and
// favours no direction.
constexpr std::uint64_t noise_range = 1 << 10;

/// The pixels that are detected at any level, numbered in raster order.
class Candidates {
  public:
    Candidates(std::span<const PixelSpan> levels, Index n_pixels) : n_before_(n_pixels + 1) {
        for (const PixelSpan level : levels) {
            for (const Node pixel : level) n_before_[pixel + 1] = 1;
        }
        for (Node pixel = 0; pixel < n_pixels; ++pixel) {
            if (n_before_[pixel + 1] != 0) pixels_.push_back(pixel);
            n_before_[pixel + 1] += n_before_[pixel];
        }
    }

    Node size() const { return n_before_.back(); }
    Node pixel(Node number) const { return pixels_[number]; }

    /// The number of the first candidate at or after `pixel`.
    Node number(Index pixel) const { return n_before_[pixel]; }

    /// The numbers of the pixels that are in `these` and not in `those`.
    std::vector<Node> difference(PixelSpan these, PixelSpan those) const {
        std::vector<Node> nodes;
        std::ranges::set_difference(these, those, std::back_inserter(nodes));
        for (Node& node : nodes) node = number(node);
        return nodes;
    }

  private:
    std::vector<Node> n_before_;
    std::vector<Node> pixels_;
};

/// Links each pixel of `truth`, numbered after the candidates, to the candidates within reach.
std::vector<Matching::Link> links_within(const Candidates& candidates, PixelSpan truth,
                                         Index n_rows, Index n_cols, double max_distance,
                                         const Context& context) {
    const auto reach = static_cast<Index>(max_distance);
    std::vector<Matching::Link> links;
    for (Node i = 0; i < std::ssize(truth); ++i) {
        const Index row = truth[i] / n_cols, col = truth[i] % n_cols;
        const Index left = std::max<Index>(col - reach, 0);
        const Index right = std::min(col + reach + 1, n_cols);
        for (Index r = std::max<Index>(row - reach, 0); r < std::min(row + reach + 1, n_rows);
             ++r) {
            const Node end = candidates.number(r * n_cols + right);
            for (Node node = candidates.number(r * n_cols + left); node < end; ++node) {
                const Index pixel = candidates.pixel(node);
                const Index down = r - row, across = pixel - r * n_cols - col;
                const double distance = std::sqrt(down * down + across * across);
                if (distance > max_distance) continue;
                const auto noise = scramble(pixel << 32 | truth[i]) % noise_range;
                const auto cost = static_cast<Matching::Cost>(distance * cost_per_pixel + noise);
                links.push_back({node, candidates.size() + i, cost});
            }
        }
        if (i % 256 == 0) context.poll();
    }
    return links;
}

void check_pixels(std::span<const PixelSpan> lists, Index n_pixels) {
    for (const PixelSpan list : lists) {
        require(std::ranges::adjacent_find(list, std::greater_equal{}) == list.end(),
                "pixel numbers must ascend");
        require(list.empty() || (list.front() >= 0 && list.back() < n_pixels),
                "pixel numbers must lie inside the image");
    }
}

}  // namespace

MatchCounts match_boundaries(std::span<const PixelSpan> levels, std::span<const PixelSpan> truths,
                             Index n_rows, Index n_cols, double max_distance,
                             const Context& context) {
    require(n_rows > 0 && n_cols > 0 && n_rows <= std::numeric_limits<Node>::max() / 2 / n_cols,
            "the image must have between 1 and 2^30 pixels");
    require(max_distance >= 0, "the tolerance must not be negative");
    max_distance = std::min(max_distance, std::hypot(n_rows, n_cols));
    check_pixels(levels, n_rows * n_cols);
    check_pixels(truths, n_rows * n_cols);
    for (const PixelSpan truth : truths) {
        require(truth.size() * (max_distance + 1) * cost_per_pixel < Matching::reward,
                "the tolerance is too large for so many boundary pixels");
    }

    const Index n_levels = std::ssize(levels), n_truths = std::ssize(truths);
    const Candidates candidates(levels, n_rows * n_cols);
    std::vector<std::optional<Matching>> matchings(n_truths);
    std::vector<std::vector<Node>> drawn(n_truths);
    parallel_for(n_truths, 1, context, [&](Index i, Index) {
        drawn[i].resize(truths[i].size());
        std::iota(drawn[i].begin(), drawn[i].end(), candidates.size());
        matchings[i].emplace(
            candidates.size() + std::ssize(drawn[i]),
            links_within(candidates, truths[i], n_rows, n_cols, max_distance, context));
        matchings[i]->update({}, drawn[i], context);
    });

    MatchCounts counts{std::vector<std::int64_t>(n_levels), std::vector<std::int64_t>(n_levels)};
    std::vector<Index> counted_at(candidates.size(), -1);
    for (Index level = n_levels - 1; level >= 0; --level) {
        const PixelSpan previous = level + 1 < n_levels ? levels[level + 1] : PixelSpan{};
        const auto leaving = candidates.difference(previous, levels[level]);
        const auto arriving = candidates.difference(levels[level], previous);
        parallel_for(n_truths, 1, context,
                     [&](Index i, Index) { matchings[i]->update(leaving, arriving, context); });
        for (Index i = 0; i < n_truths; ++i) {
            for (const Node node : drawn[i]) {
                const Node partner = matchings[i]->partner(node);
                if (partner == Matching::nobody) continue;
                ++counts.truth[level];
                counts.detected[level] += std::exchange(counted_at[partner], level) != level;
            }
        }
    }
    return counts;
}

}  // namespace pyncut
