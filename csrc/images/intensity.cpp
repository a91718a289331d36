#include "images/intensity.hpp"

#include <cmath>
#include <limits>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// One end of the range. The low end is the high end of the negated image.
struct Extreme {
    double overall = -infinity;
    std::array<double, 8> supported;  // The largest, in descending order.

    Extreme() { supported.fill(-infinity); }
    double robust() const { return supported.back(); }
    void add(double value) {
        for (double& kept : supported) {
            if (value > kept) std::swap(value, kept);
        }
    }
};

/// The highest `sign * value` that a pixel and two of its neighbours reach in one channel.
template <class Value>
double supported_value(GridView<const Value> image, const bool* mask, Index line, Index col,
                       double sign) {
    const auto [planes, rows, cols] = image.shape;
    const Index plane = line / rows, row = line % rows;
    double best = -infinity;
    for (Index channel = 0; channel < image.n_channels; ++channel) {
        double first = -infinity, second = -infinity;
        for (Index p = std::max<Index>(plane - 1, 0); p < std::min(plane + 2, planes); ++p) {
            for (Index r = std::max<Index>(row - 1, 0); r < std::min(row + 2, rows); ++r) {
                for (Index c = std::max<Index>(col - 1, 0); c < std::min(col + 2, cols); ++c) {
                    if (p == plane && r == row && c == col) continue;
                    if (mask && !mask[(p * rows + r) * cols + c]) continue;
                    const double value = sign * image.at(p, r, c)[channel];
                    second = std::max(second, std::min(first, value));
                    first = std::max(first, value);
                }
            }
        }
        best = std::max(best, std::min(second, sign * image.at(plane, row, col)[channel]));
    }
    return best;
}

struct Survey {
    std::array<Extreme, 2> ends;  // High, low.
    bool finite = true;
};

template <class Value>
void survey_line(GridView<const Value> image, const bool* mask, Index line, Survey& survey) {
    const Index cols = image.shape[2], n_channels = image.n_channels;
    auto& [high, low] = survey.ends;
    // Nearly every run of pixels is within what was seen before, which one vector loop can tell.
    for (Index first = 0; first < cols; first += 64) {
        const Index last = std::min(first + 64, cols);
        if (low.robust() > -infinity && high.robust() > -infinity) {
            const auto top = Value(high.robust()), bottom = Value(-low.robust());
            unsigned char unusual = 0;
            const Value* values = image.line(line);
            for (Index i = first * n_channels; i < last * n_channels; ++i) {
                unusual |= !((values[i] <= top) & (values[i] >= bottom));
            }
            if (!unusual) continue;
        }
        for (Index col = first; col < last; ++col) {
            if (mask && !mask[line * cols + col]) continue;
            for (const double sign : {1.0, -1.0}) {
                Extreme& end = sign > 0 ? high : low;
                double peak = -infinity;
                for (Index channel = 0; channel < n_channels; ++channel) {
                    const double value = sign * image.line(line)[col * n_channels + channel];
                    survey.finite &= std::isfinite(value);
                    peak = std::max(peak, value);
                }
                end.overall = std::max(end.overall, peak);
                if (peak > end.robust()) end.add(supported_value(image, mask, line, col, sign));
            }
        }
    }
}

}  // namespace

template <class Value>
bool normalize(GridView<const Value> image, const bool* mask, GridView<std::uint16_t> levels,
               const Context& context) {
    const Index cols = image.shape[2], line_size = cols * image.n_channels;
    const Index grain = ceil_div(1 << 18, line_size);
    std::vector<Survey> surveys(ceil_div(image.n_lines(), grain));
    parallel_for(image.n_lines(), grain, context, [&](Index begin, Index end) {
        Survey survey;
        for (Index line = begin; line < end; ++line) survey_line(image, mask, line, survey);
        surveys[begin / grain] = survey;
    });
    std::array<Extreme, 2> ends;
    for (const Survey& survey : surveys) {
        if (!survey.finite) return false;
        for (int side = 0; side < 2; ++side) {
            ends[side].overall = std::max(ends[side].overall, survey.ends[side].overall);
            for (const double value : survey.ends[side].supported) ends[side].add(value);
        }
    }
    double high = ends[0].robust(), low = -ends[1].robust();
    if (!(high > low))
        high = ends[0].overall, low = -ends[1].overall;  // The specks are all there is.

    const double half_range =
        high > low ? high / 2 - low / 2 : infinity;  // Halves cannot overflow.
    const auto level = [&](double value) {
        const double share = (value / 2 - low / 2) / half_range;
        return static_cast<std::uint16_t>((share > 0 ? std::min(share, 1.0) : 0.0) * white_level +
                                          0.5);
    };
    std::vector<std::uint16_t> table;
    if constexpr (std::is_integral_v<Value>) {
        for (int value = 0; value <= std::numeric_limits<Value>::max(); ++value)
            table.push_back(level(value));
    }
    parallel_for(image.n_lines(), grain, context, [&](Index begin, Index end) {
        std::transform(image.line(begin), image.line(end), levels.line(begin), [&](Value value) {
            if constexpr (std::is_integral_v<Value>)
                return table[value];
            else
                return level(value);
        });
        for (Index pixel = begin * cols; mask && pixel < end * cols; ++pixel) {
            if (!mask[pixel])
                std::fill_n(levels.data + pixel * image.n_channels, image.n_channels, 0);
        }
    });
    return true;
}

template bool normalize(GridView<const std::uint8_t>, const bool*, GridView<std::uint16_t>,
                        const Context&);
template bool normalize(GridView<const std::uint16_t>, const bool*, GridView<std::uint16_t>,
                        const Context&);
template bool normalize(GridView<const float>, const bool*, GridView<std::uint16_t>,
                        const Context&);
template bool normalize(GridView<const double>, const bool*, GridView<std::uint16_t>,
                        const Context&);

}  // namespace pyncut
