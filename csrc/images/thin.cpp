#include "images/thin.hpp"

#include <utility>

#include "images/intensity.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

using Level = std::int16_t;  // Signed, since only that has a vector minimum on every x86-64.
using Field = Matrix<Level>;

constexpr Index grain = 1 << 16;
constexpr int faintest = white_level / 20;
constexpr int noise_multiple = 9;       // Of the median deviation: six standard deviations.
constexpr double most_attached = 0.15;  // Of its faces: those at which the ground rises to meet it.

/// Box filters, in place, that repeat the border.
class Filters {
  public:
    Filters(const Shape& shape, const Context& context)
        : shape_(shape), scratch_(1, volume(shape)), context_(context) {}

    void erode(Field& field, const Shape& reach) {
        apply(field, reach, [](Level a, Level b, Level c) { return std::min(a, std::min(b, c)); });
    }
    void dilate(Field& field, const Shape& reach) {
        apply(field, reach, [](Level a, Level b, Level c) { return std::max(a, std::max(b, c)); });
    }
    void smooth(Field& field) {
        apply(field, {1, 1, 1},
              [](Level a, Level b, Level c) { return Level(Level(2 * a + b + c + 2) >> 2); });
    }

  private:
    /// Folds in the pair of values at each distance, by `fold(so_far, before, after)`.
    template <class Fold>
    void apply(Field& field, const Shape& reach, const Fold& fold) {
        const Index rows = shape_[1], cols = shape_[2], n_lines = shape_[0] * rows;
        const auto across = [&](int axis, Index line, const Level* source, Level* out) {
            const Index at = axis ? line % rows : line / rows, stride = axis ? cols : rows * cols;
            const Level* own = source + line * cols;
            std::copy_n(own, cols, out);
            for (Index k = 1; k <= reach[axis]; ++k) {
                const Level* before = own - std::min(k, at) * stride;
                const Level* after = own + std::min(k, shape_[axis] - 1 - at) * stride;
                for (Index c = 0; c < cols; ++c) out[c] = fold(out[c], before[c], after[c]);
            }
        };
        parallel_for(n_lines, ceil_div(grain, cols), context_, [&](Index begin, Index end) {
            for (Index line = begin; line < end; ++line)
                across(0, line, field.data, scratch_.data + line * cols);
        });
        parallel_for(n_lines, ceil_div(grain, cols), context_, [&](Index begin, Index end) {
            std::vector<Level> padded(cols + 2 * reach[2]);
            Level* own = padded.data() + reach[2];
            for (Index line = begin; line < end; ++line) {
                across(1, line, scratch_.data, own);
                std::fill_n(own - reach[2], reach[2], own[0]);
                std::fill_n(own + cols, reach[2], own[cols - 1]);
                Level* out = field.data + line * cols;
                std::copy_n(own, cols, out);
                for (Index k = 1; k <= reach[2]; ++k) {
                    for (Index c = 0; c < cols; ++c) out[c] = fold(out[c], own[c - k], own[c + k]);
                }
            }
        });
    }

    Shape shape_;
    Field scratch_;
    const Context& context_;
};

int median(std::vector<int>& values) {
    std::ranges::nth_element(values, values.begin() + values.size() / 2);
    return values[values.size() / 2];
}

/// The median of `a - b` inside the mask, and the median deviation from that, on a sample.
std::pair<int, int> centre_and_spread(const Field& a, const Field& b, const bool* mask) {
    std::vector<int> sample;
    const Index n_inside = mask ? std::count(mask, mask + a.size(), true) : a.size();
    for (Index i = 0, step = (n_inside >> 15) | 1; i < a.size(); i += step) {
        while (mask && i + 1 < a.size() && !mask[i]) ++i;
        sample.push_back(a.data[i] - b.data[i]);
    }
    const int centre = median(sample);
    for (int& value : sample) value = std::abs(value - centre);
    return {centre, median(sample)};
}

/// Keeps those connected sets of `kinds` that are large and stand free, and says if there are any.
bool keep_structures(GridView<const std::uint16_t> levels, const std::uint16_t* ground,
                     Index least_size, std::uint8_t* kinds, const Context& context) {
    const Shape shape = levels.shape, strides{shape[1] * shape[2], shape[2], 1};
    const auto distance = [&](Index voxel, Index other) {  // Squared, to the ground at `other`.
        double squares = 0.0;
        for (Index c = 0, n = levels.n_channels; c < n; ++c) {
            const int difference = levels.data[voxel * n + c] - ground[other * n + c];
            squares += difference * difference;
        }
        return squares;
    };
    std::vector<bool> seen(levels.n_pixels());
    std::vector<Node> members;
    bool any = false;
    for (Index first = 0; first < levels.n_pixels(); ++first) {
        if (!kinds[first] || seen[first]) continue;
        members.assign(1, Node(first));
        seen[first] = true;
        Index n_faces = 0, n_attached = 0;
        for (Index done = 0; done < std::ssize(members); ++done) {
            const Index voxel = members[done];
            for (int axis = 0; axis < 3; ++axis) {
                const Index at = voxel / strides[axis] % shape[axis];
                for (const Index step : {-1, 1}) {
                    const auto within = [&](Index i) { return i >= 0 && i < shape[axis]; };
                    const Index other = voxel + step * strides[axis];
                    if (!within(at + step)) continue;
                    if (kinds[other] != kinds[first]) {
                        // The ground right beside a structure is blurred, so look one further.
                        const Index beyond = other + within(at + 2 * step) * step * strides[axis];
                        n_attached += 2 * distance(voxel, beyond) < distance(voxel, voxel);
                        ++n_faces;
                    } else if (!seen[other]) {
                        seen[other] = true;
                        members.push_back(Node(other));
                    }
                }
            }
            if (done % 4096 == 0) context.poll();
        }
        if (std::ssize(members) >= least_size && n_attached < most_attached * n_faces) {
            any = true;
        } else {
            for (const Node voxel : members) kinds[voxel] = 0;
        }
    }
    return any;
}

}  // namespace

bool lift_thin(GridView<const std::uint16_t> levels, const bool* mask, const Shape& reach,
               std::uint8_t* kinds, std::uint16_t* ground, const Context& context) {
    const Index n = levels.n_pixels(), n_channels = levels.n_channels;
    const auto for_each_voxel = [&](const auto& visit) {
        parallel_for(n, grain, context, [&](Index begin, Index end) {
            const auto local = visit;  // Its captures then cannot alias what it writes.
#pragma GCC ivdep
            for (Index i = begin; i < end; ++i) local(i);
        });
    };
    const auto fill_outside = [&](Field& field, Level value) {
        if (mask) for_each_voxel([=, f = field.data](Index i) { f[i] = mask[i] ? f[i] : value; });
    };
    Filters filters(levels.shape, context);
    Field shares(1, mask ? n : 1), smooth(1, n), base(1, n);
    if (mask) {
        for_each_voxel([=, s = shares.data](Index i) { s[i] = mask[i] * white_level; });
        filters.smooth(shares);
    }

    // How far each voxel stands out, in the channel where it does most: by its smoothed value,
    // which finds a structure in noise, and half by its own, which finds the structure's edge.
    Field heights(1, n, 0), sharp(1, n, 0);
    const auto survey = [&](Index c, auto step) {
        const std::uint16_t* raw = levels.data + c;
        for_each_voxel([=, s = smooth.data](Index i) { s[i] = Level(raw[i * step]); });
        filters.smooth(smooth);
        if (mask) {
            for_each_voxel([=, s = smooth.data, share = shares.data](Index i) {
                s[i] = Level(mask[i] ? std::min(s[i] * white_level / share[i], white_level) : 0);
            });
        }
        for_each_voxel([s = smooth.data, b = base.data](Index i) { b[i] = s[i]; });
        fill_outside(base, white_level);
        filters.erode(base, reach);
        fill_outside(base, 0);
        filters.dilate(base, {2 * reach[0], 2 * reach[1], 2 * reach[2]});
        fill_outside(base, white_level);
        filters.erode(base, reach);

        // An opening follows the troughs of the noise, so the ground lies a little above it.
        const auto [offset, spread] = centre_and_spread(smooth, base, mask);
        const Level lift = Level(offset), noise = Level(std::min(noise_multiple * spread, 32767));
        for_each_voxel([=, s = smooth.data, b = base.data, h = heights.data,
                        edge = sharp.data](Index i) {
            const Level level = std::clamp<Level>(b[i] + lift, 0, white_level), rise = s[i] - level;
            const Level own = Level(raw[i * step] - level + rise) >> 1;
            const Level size = std::max<Level>(rise, -rise), height = size > noise ? size : 0;
            edge[i] =
                std::max<Level>(own, -own) > std::max<Level>(edge[i], -edge[i]) ? own : edge[i];
            h[i] = std::max(h[i], height);
            ground[i * step + c] = level;
        });
    };
    if (n_channels == 1) survey(0, std::integral_constant<Index, 1>{});  // This one vectorizes.
    for (Index c = 0; n_channels > 1 && c < n_channels; ++c) survey(c, n_channels);
    fill_outside(heights, 0);
    fill_outside(sharp, 0);
    filters.dilate(heights, {1, 1, 1});
    for_each_voxel([=, h = heights.data, edge = sharp.data](Index i) {
        const bool stands_out = (h[i] > faintest) & (5 * std::abs(edge[i]) > 3 * h[i]);
        kinds[i] = stands_out * (1 + (edge[i] < 0));
    });

    const Index side = 2 * std::ranges::max(reach) + 1;
    if (!keep_structures(levels, ground, side * side, kinds, context)) return false;

    for_each_voxel([=, near = base.data](Index i) { near[i] = kinds[i]; });
    filters.dilate(base, {1, 1, 1});  // Blur leaves a skirt around a structure.
    fill_outside(base, 0);
    for_each_voxel([=, near = base.data](Index i) {
        if (!near[i])
            std::copy_n(levels.data + i * n_channels, n_channels, ground + i * n_channels);
    });
    return true;
}

}  // namespace pyncut
