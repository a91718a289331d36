#include "flow/scale.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <sstream>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The extent of a set of numbers.
struct Survey {
    double largest = 0.0;      // Of the finite magnitudes.
    double finest = infinity;  // A power of two that divides them all.
    bool infinite = false;
    bool invalid = false;

    void add_size(double value) {
        const double size = std::abs(value);
        if (size < infinity) [[likely]] {
            if (size > largest) [[unlikely]]
                largest = size;
        } else {
            (size == infinity ? infinite : invalid) = true;
        }
    }

    void add_bits(double value) {
        // Clearing the lowest set bit takes its worth off, unless that bit is in the exponent.
        const double size = std::abs(value);
        const auto bits = std::bit_cast<std::uint64_t>(size);
        const double worth = bits << 12 ? size - std::bit_cast<double>(bits & (bits - 1)) : size;
        finest = std::min(finest, size > 0 ? worth : infinity);
    }

    void merge(const Survey& other) {
        largest = std::max(largest, other.largest);
        finest = std::min(finest, other.finest);
        infinite |= other.infinite;
        invalid |= other.invalid;
    }

    /// An exponent of two above all of the numbers.
    int top() const { return largest > 0 ? std::ilogb(largest) + 1 : -1100; }
    int bottom() const { return finest < infinity ? std::ilogb(finest) : 1100; }
};

/// Surveys `value(i)`, which is NaN where the input is bad. Fractions too fine to be counted in 64
/// bits beside `reference`, or else beside their own largest, are not measured further.
template <class Value>
Survey survey(Index n, double reference, const Context& context, const Value& value) {
    constexpr Index grain = 16384, block = 256;
    std::vector<Survey> parts(ceil_div(n, grain));
    parallel_for(n, grain, context, [&](Index begin, Index end) {
        Survey part;
        for (Index i = begin; i < end; ++i) part.add_size(value(i));
        const double limit = std::min(1.0, 0x1p-57 * (reference ? reference : part.largest));
        for (Index i = begin; i < end && part.finest > limit / 2; i += block) {
            for (Index j = i; j < std::min(end, i + block); ++j) part.add_bits(value(j));
        }
        if (part.finest <= limit / 2) part.finest = std::numeric_limits<double>::denorm_min();
        parts[begin / grain] = part;
    });
    Survey all;
    for (const Survey& part : parts) all.merge(part);
    return all;
}

/// Numbers below `least` are invalid.
Survey survey(const Numbers& numbers, Index n, double least, double reference,
              const Context& context) {
    Survey result = numbers.visit([&](auto view) {
        const auto value = [=](Index i) { return view(i) >= least ? double(view(i)) : NAN; };
        return survey(numbers.repeats() ? std::min<Index>(n, 1) : n, reference, context, value);
    });
    if (numbers.whole() && result.top() > 53) result.finest = 1;  // A double lost the low bits.
    return result;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
}

template <class Links>
Survey survey_links(const Links& links, const Context& context) {
    const Survey result = survey(links.capacities, links.n_entries, 0, 0, context);
    for (Index node = 0; result.invalid && node < links.n_nodes; ++node) {
        links.for_each_entry(node, [&](Index head, Index entry) {
            const double capacity = links.capacities[entry];
            if (capacity >= 0) return;
            refuse("graph must have no negative or NaN links, but graph[", node, ", ", head,
                   "] is ", capacity);
        });
    }
    return result;
}

/// The two costs are measured apart, since their difference may round or overflow as a double.
Survey survey_costs(const CutProblem& problem, double largest_link, const Context& context) {
    const Index n = problem.size();
    const auto measure = [&](const Numbers& costs, const char* name) {
        constexpr double lowest = std::numeric_limits<double>::lowest();
        const Survey result = survey(costs, n, lowest, largest_link, context);
        for (Index node = 0; result.invalid && node < n; ++node) {
            if (costs[node] >= lowest) continue;
            refuse(name, " must not be NaN or -inf, but it is ", costs[node], " at node ", node,
                   "; +inf pins a node");
        }
        return result;
    };
    Survey result = measure(problem.source, "source");
    const Survey sink = measure(problem.sink, "sink");
    parallel_for(result.infinite && sink.infinite ? n : 0, 32768, context, [&](Index i, Index end) {
        for (; i < end; ++i) {
            if (problem.source[i] < infinity || problem.sink[i] < infinity) continue;
            refuse("the pins contradict each other: source and sink are both inf at node ", i);
        }
    });
    result.merge(sink);
    return result;
}

Survey survey_slopes(const Numbers& slope, Index n, const Context& context) {
    const Survey result = survey(slope, n, 0, 0, context);
    for (Index node = 0; (result.invalid || result.infinite) && node < n; ++node) {
        if (slope[node] >= 0 && slope[node] < infinity) continue;
        refuse("slope must be finite and not negative, but it is ", slope[node], " at node ", node);
    }
    return result;
}

int bits_of(Index count) { return static_cast<int>(std::bit_width(std::uint64_t(count))); }

}  // namespace

Scale choose_scale(const CutProblem& problem, const Sweep* sweep, const Context& context) {
    const auto [links, max_degree] = std::visit(
        [&](const auto& each) { return std::pair(survey_links(each, context), each.max_degree); },
        problem.links);
    const Survey costs = survey_costs(problem, links.largest, context);
    const Survey slopes = sweep ? survey_slopes(sweep->slope, problem.size(), context) : Survey{};
    Survey lambdas;
    for (const double lambda : sweep ? sweep->lambdas : std::span<const double>()) {
        require(std::isfinite(lambda * slopes.largest), "lambda * slope must be finite");
        lambdas.add_size(lambda);
        lambdas.add_bits(lambda);
    }
    const bool every_breakpoint = sweep && sweep->lambdas.empty();
    const int node_bits = bits_of(problem.size()), degree_bits = bits_of(max_degree);
    const int shift = lambdas.top() + slopes.top();
    const int gain_top = costs.top() + 1;  // A gain is one cost less the other.
    const int finest = std::min(links.bottom(), costs.bottom());

    Scale scale;
    scale.pin = (links.largest > 0 ? links.top() : std::min(finest, 0)) + degree_bits + 1;
    scale.soft_pin = scale.hard_link = scale.pin;
    if (links.infinite) {
        scale.soft_pin = std::max({scale.pin, gain_top, shift}) + node_bits + 3;
        scale.hard_link = scale.soft_pin + (every_breakpoint ? node_bits + 1 : 0);
        scale.pin = scale.hard_link + degree_bits + 1;
    }
    scale.max_cost = std::max(scale.pin, every_breakpoint ? gain_top : shift) + 1;

    // To test a breakpoint exactly, all numbers are multiplied by its denominator, a sum of slopes.
    const bool sloped = slopes.largest > 0;
    scale.slope_unit = sloped ? slopes.bottom() : 0;
    const int slope_bits = sloped ? slopes.top() - slopes.bottom() : 0;
    const int spare = every_breakpoint ? slope_bits + node_bits : 0;
    // Without finite links, nothing else keeps a pin from being less than one unit.
    const int max_unit = std::min({finest, lambdas.bottom() + slopes.bottom(), scale.soft_pin});
    const auto fits = [&](int n_bits) {
        scale.unit = std::max(scale.pin + spare - (n_bits - 3), scale.max_cost + spare - 124);
        return scale.unit <= max_unit && slope_bits < 124 &&
               std::max(std::abs(scale.unit), std::abs(scale.slope_unit)) < 800;
    };
    if (fits(64)) {
        scale.type = Scale::int64;
    } else if (finest >= 0 && fits(128)) {
        scale.type = Scale::int128;
    } else {  // Only sums near the end of the range need another unit.
        scale.unit = std::max(0, scale.max_cost + node_bits - 1000);
        scale.slope_unit = std::max(0, slopes.top() + node_bits - 1000);
        for (int* exponent : {&scale.pin, &scale.soft_pin, &scale.hard_link}) {
            *exponent = std::max(*exponent, scale.unit - 1074);  // None may underflow to zero.
        }
    }
    return scale;
}

}  // namespace pyncut
