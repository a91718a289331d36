#include "images/resize.hpp"

#include <vector>

#include "images/intensity.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// The consecutive source positions that make one target position, with their shares.
struct Footprint {
    Index first;
    std::vector<float> shares;
};

std::vector<Footprint> footprints(Index from, Index to, double anchor) {
    std::vector<Footprint> result(to);
    for (Index i = 0; i < to; ++i) {
        auto& [first, shares] = result[i];
        if (from >= to) {
            first = i * from / to;
            for (Index j = first; j * to < (i + 1) * from; ++j) {
                const Index overlap =
                    std::min((j + 1) * to, (i + 1) * from) - std::max(j * to, i * from);
                shares.push_back(float(overlap) / float(from));
            }
        } else {
            const double position = std::clamp((i + anchor) * from / to - anchor, 0.0, from - 1.0);
            first = static_cast<Index>(position);
            shares.push_back(float(first + 1 - position));
            if (position > first) shares.push_back(float(position - first));
        }
    }
    return result;
}

}  // namespace

template <class Value>
void resize(GridView<const Value> source, double anchor, GridView<float> target,
            const Context& context) {
    const auto planes = footprints(source.shape[0], target.shape[0], anchor);
    const auto rows = footprints(source.shape[1], target.shape[1], anchor);
    const auto cols = footprints(source.shape[2], target.shape[2], anchor);
    const Index n_channels = source.n_channels;
    parallel_for(target.n_lines(), 8, context, [&](Index begin, Index end) {
        std::vector<float> sums(source.shape[2] * n_channels);
        for (Index line = begin; line < end; ++line) {
            const Footprint &plane = planes[line / target.shape[1]],
                            &row = rows[line % target.shape[1]];
            std::ranges::fill(sums, 0.0f);
            for (Index p = 0; p < std::ssize(plane.shares); ++p) {
                for (Index r = 0; r < std::ssize(row.shares); ++r) {
                    const float share = plane.shares[p] * row.shares[r];
                    const Value* values = source.at(plane.first + p, row.first + r, 0);
                    for (Index i = 0; i < std::ssize(sums); ++i) sums[i] += share * values[i];
                }
            }
            float* out = target.line(line);
            for (const Footprint& col : cols) {
                for (Index channel = 0; channel < n_channels; ++channel) {
                    float sum = 0;
                    for (Index c = 0; c < std::ssize(col.shares); ++c) {
                        sum += col.shares[c] * sums[(col.first + c) * n_channels + channel];
                    }
                    *out++ = std::is_integral_v<Value> ? float(int(sum + 0.5f)) / white_level : sum;
                }
            }
        }
    });
}

template void resize(GridView<const std::uint16_t>, double, GridView<float>, const Context&);
template void resize(GridView<const float>, double, GridView<float>, const Context&);

}  // namespace pyncut
