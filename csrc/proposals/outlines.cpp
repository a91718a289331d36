#include "proposals/outlines.hpp"

#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// The map with a frame of one more region around it, and where outlines can begin. Every loop
/// passes over the top of some pixel.
struct Terrain {
    Terrain(MatrixView<const Node> map, Index n_regions)
        : regions(map.n_rows + 2, map.n_cols + 2, Node(n_regions)), first_roofs(n_regions + 1) {
        std::vector<std::tuple<Node, Node, Node>> tops;
        for (Index row = 0; row < map.n_rows; ++row) {
            for (Index col = 0; col < map.n_cols; ++col) {
                const Node region = map[row][col], above = regions[row][col + 1];
                require(region >= 0 && region < n_regions, "expected regions from 0");
                regions[row + 1][col + 1] = region;
                if (region == above) continue;
                tops.emplace_back(region, above, Node((row + 1) * regions.n_cols + col + 1));
            }
        }
        std::ranges::sort(tops);
        Node last = -1;
        for (const auto& [region, above, pixel] : tops) {
            if (region != last || above != roofs.back().above) {
                roofs.push_back({above, Node(pixels.size()), 0});
                ++first_roofs[region + 1];
            }
            ++roofs.back().length;
            pixels.push_back(pixel);
            last = region;
        }
        std::partial_sum(first_roofs.begin(), first_roofs.end(), first_roofs.begin());
    }

    /// The `pixels` of one region that lie under one other.
    struct Roof {
        Node above, begin, length;
    };

    Matrix<Node> regions;
    std::vector<Node> first_roofs;
    std::vector<Roof> roofs;
    std::vector<Node> pixels;
};

/// Coordinates here are doubled, so that the midpoints of sides are whole: pixel (row, col) has
/// its centre at (2 row + 1, 2 col + 1).
class Tracer {
  public:
    explicit Tracer(const Terrain& terrain)
        : terrain_(terrain),
          inside_(terrain.first_roofs.size()),
          passed_(terrain.regions.size()),
          lows_(2 * terrain.regions.n_rows, none),
          highs_(lows_) {}

    Outline trace(std::span<const Word> mask) {
        for_each_member(mask, [&](Index region) { inside_[region] = true; });
        ++turn_;
        outline_ = {};
        bending_ = n_bends_ = 0;
        for_each_member(mask, [&](Index region) {
            for (Node i = terrain_.first_roofs[region]; i < terrain_.first_roofs[region + 1]; ++i) {
                const auto [above, begin, length] = terrain_.roofs[i];
                if (inside_[above]) continue;
                for (const Node pixel : std::span(terrain_.pixels).subspan(begin, length)) {
                    if (passed_[pixel] != turn_) walk(pixel);
                }
            }
        });
        for_each_member(mask, [&](Index region) { inside_[region] = false; });
        outline_.curvature = n_bends_ ? bending_ / n_bends_ : 0;
        if (outline_.length > 0) wrap();
        return outline_;
    }

  private:
    static constexpr Node none = std::numeric_limits<Node>::max();
    static constexpr Index reach = 5;

    /// Goes round one loop with the mask on the right, from the top side of `start`.
    void walk(Index start) {
        const Index width = terrain_.regions.n_cols;
        const Node* const regions = terrain_.regions.data;
        const Index steps[] = {1, width, -1, -width};
        constexpr int dx[] = {1, 0, -1, 0}, dy[] = {0, 1, 0, -1};
        xs_.clear(), ys_.clear();
        auto x = Node(2 * (start % width) - 1), y = Node(2 * (start / width) - 2);
        Index pixel = start, total_turn = 0;
        int heading = 0;
        do {
            xs_.push_back(float(x)), ys_.push_back(float(y));
            lows_[y] = std::min(lows_[y], x);
            highs_[y] = std::min(highs_[y], -x);
            passed_[heading == 0 ? pixel : 0] = turn_;
            const Index ahead = pixel + steps[heading], beside = ahead + steps[(heading + 3) % 4];
            const bool left = inside_[regions[beside]], straight = inside_[regions[ahead]];
            const int turn = left ? -1 : !straight;
            const int next = (heading + turn) & 3;
            pixel = left ? beside : straight ? ahead : pixel;
            x += dx[heading] + dx[next], y += dy[heading] + dy[next];
            total_turn += turn;
            heading = next;
        } while (pixel != start || heading != 0);
        outline_.length += float(xs_.size());
        ++(total_turn > 0 ? outline_.n_pieces : outline_.n_holes);
        add_bends();
    }

    void add_bends() {
        const Index n = std::ssize(xs_);
        if (n <= 2 * reach) return;
        for (Index i = 0; i < 2 * reach; ++i) xs_.push_back(xs_[i]), ys_.push_back(ys_[i]);
        const auto right = float(2 * terrain_.regions.n_cols - 4);
        const auto bottom = float(2 * terrain_.regions.n_rows - 4);
        bends_.resize(n);
        const float *const x = xs_.data() + reach, *const y = ys_.data() + reach;
        int n_bends = 0;
        for (Index i = 0; i < n; ++i) {
            const float ax = x[i - reach] - x[i], ay = y[i - reach] - y[i];
            const float bx = x[i + reach] - x[i], by = y[i + reach] - y[i];
            const float sides = (ax * ax + ay * ay) * (bx * bx + by * by) *
                                ((ax - bx) * (ax - bx) + (ay - by) * (ay - by));
            const int counts = (x[i] > 0) & (x[i] < right) & (y[i] > 0) & (y[i] < bottom);
            bends_[i] = float(counts) * 4 * std::abs(ax * by - ay * bx) / std::sqrt(sides);
            n_bends += counts;
        }
        bending_ += std::reduce(bends_.begin(), bends_.end());
        n_bends_ += float(n_bends);
    }

    /// Finds the box and the hull from each row's extremes, and clears those.
    void wrap() {
        const auto used = [](Node x) { return x != none; };
        const Index top = std::ranges::find_if(lows_, used) - lows_.begin();
        const Index bottom =
            std::find_if(lows_.rbegin(), lows_.rend(), used).base() - lows_.begin();
        outline_.top = float(top / 2), outline_.bottom = float(bottom / 2);
        outline_.left = float(*std::min_element(&lows_[top], &lows_[bottom]) / 2);
        outline_.right = float(-*std::min_element(&highs_[top], &highs_[bottom]) / 2);
        // The right side is the left side of the mirror image.
        const Index before = columns_left_of(lows_, top, bottom, 0);
        const Index after = columns_left_of(highs_, top, bottom, 2 * terrain_.regions.n_cols);
        outline_.convex_area = float((bottom - top) / 2 * terrain_.regions.n_cols - before - after);
    }

    /// Counts the pixel centres from x = 0 up to the left side of the hull of `xs + shift`.
    Index columns_left_of(std::vector<Node>& xs, Index top, Index bottom, Index shift) {
        hull_.clear();
        for (Index y = top; y < bottom; ++y) {
            if (xs[y] == none) continue;
            const Index x = std::exchange(xs[y], none) + shift;
            while (hull_.size() > 1) {
                const auto [x0, y0] = hull_.end()[-2];
                const auto [x1, y1] = hull_.back();
                if ((x1 - x0) * (y - y0) < (x - x0) * (y1 - y0)) break;
                hull_.pop_back();
            }
            hull_.push_back({x, y});
        }
        Index count = 0;
        for (std::size_t i = 1; i < hull_.size(); ++i) {
            const auto [x0, y0] = hull_[i - 1];
            const auto [x1, y1] = hull_[i];
            for (Index y = y0 | 1; y < y1; y += 2) {
                count += (x0 * (y1 - y) + x1 * (y - y0) + (y1 - y0) - 1) / (2 * (y1 - y0));
            }
        }
        return count;
    }

    const Terrain& terrain_;
    std::vector<std::uint8_t> inside_;
    std::vector<std::uint8_t> passed_;  // The last turn in which a pixel's top was walked.
    std::uint8_t turn_ = 0;
    std::vector<Node> lows_, highs_;  // For each y, the least x and the least -x.
    std::vector<float> xs_, ys_, bends_;
    std::vector<std::array<Index, 2>> hull_;
    Outline outline_{};
    float bending_ = 0, n_bends_ = 0;
};

}  // namespace

void trace_outlines(const Pool& pool, MatrixView<const Node> regions, Index n_regions,
                    std::span<Outline> outlines, const Context& context) {
    check_pool(pool, n_regions);
    checked_pixels(regions.n_rows + 2, regions.n_cols + 2);
    const Terrain terrain(regions, n_regions);
    constexpr Index grain = 128;  // Fewer turns than a tracer can count.
    parallel_for(pool.n_rows, grain, context, [&](Index begin, Index end) {
        Tracer tracer(terrain);
        for (Index mask = begin; mask < end; ++mask) {
            outlines[mask] = tracer.trace(row_of(pool, mask));
            context.poll();
        }
    });
}

}  // namespace pyncut
