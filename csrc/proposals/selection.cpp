// Each pick is compared with every mask that is left, but nearly always only by area and box, which
// bound the overlap. An exact overlap is a few differences of the pick's running sum of areas.
#include "proposals/selection.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <queue>

namespace pyncut {
namespace {

/// The masks that are still open, in ascending order of area.
struct Candidates {
    std::vector<float> left, top, right, bottom, area;
    std::vector<float> bar;  // Only an overlap above this changes anything; infinite once closed.
};

}  // namespace

Selection select_masks(const Pool& pool, MatrixView<const Node> regions,
                       std::span<const float> scores, const SelectionRule& rule,
                       const Context& context) {
    check_pool(pool, regions.n_rows);
    const Index n = pool.n_rows;
    require(regions.n_cols == 5 && std::ssize(scores) == n, "expected boxes, areas and scores");

    struct Extent {
        Node left = std::numeric_limits<Node>::max(), top = left, right = 0, bottom = 0, area = 0;
    };
    std::vector<Extent> extents(n);
    std::vector<std::array<Node, 2>> ranges;
    std::vector<Index> first_ranges{0};
    for (Index mask = 0; mask < n; ++mask) {
        Extent all;
        for_each_range(row_of(pool, mask), [&](Index begin, Index end) {
            ranges.push_back({Node(begin), Node(end)});
            for (Index region = begin; region < end; ++region) {
                const Node* one = regions[region];
                all = {std::min(all.left, one[0]), std::min(all.top, one[1]),
                       std::max(all.right, one[2]), std::max(all.bottom, one[3]),
                       all.area + one[4]};
            }
        });
        require(all.area > 0 && std::isfinite(scores[mask]),
                "expected masks with areas and scores");
        extents[mask] = all;
        first_ranges.push_back(std::ssize(ranges));
        if (mask % 64 == 0) context.poll();
    }
    const auto ranges_of = [&](Index mask) {
        return std::span(ranges.data() + first_ranges[mask],
                         ranges.data() + first_ranges[mask + 1]);
    };

    std::vector<Index> masks(n);
    std::iota(masks.begin(), masks.end(), 0);
    std::ranges::stable_sort(masks, {}, [&](Index mask) { return extents[mask].area; });
    const float least_bar = rule.penalty > 0 ? 0 : float(rule.max_overlap);
    Candidates open;
    // A merit only falls, so the queue may hold stale ones, which are mended when they come up.
    std::priority_queue<std::pair<double, Index>> queue;
    for (Index i = 0; i < n; ++i) {
        const Extent& each = extents[masks[i]];
        open.left.push_back(each.left), open.top.push_back(each.top);
        open.right.push_back(each.right), open.bottom.push_back(each.bottom);
        open.area.push_back(each.area), open.bar.push_back(least_bar);
        queue.emplace(scores[masks[i]], i);
    }

    Selection result;
    std::vector<Node> totals(regions.n_rows + 1), running(regions.n_rows + 1);
    for (Index i = 0; i < regions.n_rows; ++i) totals[i + 1] = totals[i] + regions[i][4];
    std::vector<std::uint8_t> close(n);
    while (!queue.empty() && std::ssize(result.masks) < rule.max_count) {
        const auto [stale, pick] = queue.top();
        queue.pop();
        if (open.bar[pick] > float(rule.max_overlap)) continue;
        const double merit = scores[masks[pick]] - rule.penalty * open.bar[pick];
        if (merit < stale) {
            queue.emplace(merit, pick);
            continue;
        }
        result.masks.push_back(masks[pick]);
        result.merits.push_back(merit);
        open.bar[pick] = INFINITY;

        Node done = 0, sum = 0;
        for (const auto [begin, end] : ranges_of(masks[pick])) {
            std::fill(&running[done], &running[begin], sum);
            const Node offset = sum - totals[begin];
            for (Node region = begin; region < end; ++region)
                running[region] = totals[region] + offset;
            done = end, sum = totals[end] + offset;
        }
        std::fill(running.begin() + done, running.end(), sum);

        const float area = open.area[pick], left = open.left[pick], top = open.top[pick];
        const float right = open.right[pick], bottom = open.bottom[pick];
        const Index begin =
            std::ranges::lower_bound(open.area, area * least_bar) - open.area.begin();
        const Index end = std::ranges::upper_bound(open.area, area / least_bar) - open.area.begin();
        std::uint8_t* __restrict const flags = close.data();
        for (Index i = begin; i < end; ++i) {
            const float width = std::min(right, open.right[i]) - std::max(left, open.left[i]);
            const float height = std::min(bottom, open.bottom[i]) - std::max(top, open.top[i]);
            const float box = (width + std::abs(width)) * (height + std::abs(height)) / 4;
            const float most = std::min(std::min(area, open.area[i]), box);
            flags[i] = most > open.bar[i] * (area + open.area[i] - most);
        }
        for (auto* at = flags + begin;
             (at = static_cast<std::uint8_t*>(std::memchr(at, 1, flags + end - at))); ++at) {
            const Index i = at - flags;
            Node shared = 0;
            for (const auto [low, high] : ranges_of(masks[i]))
                shared += running[high] - running[low];
            open.bar[i] = std::max(open.bar[i], shared / (area + open.area[i] - shared));
        }
        context.poll();
    }
    return result;
}

}  // namespace pyncut
