// Turns the caller's numbers into counts of a `Scale`'s unit.
#pragma once

#include <cmath>

#include "flow/scale.hpp"

namespace pyncut {

/// `Count` holds a flow. `Wide` holds a cost before it is cut down to the size of a pin.
template <class Count>
class Units {
  public:
    static constexpr bool exact = !std::is_floating_point_v<Count>;
    using Wide = std::conditional_t<exact, Int128, double>;

    explicit Units(const Scale& scale)
        : scale_(scale),
          per_unit_(std::ldexp(1.0, -scale.unit)),
          per_slope_unit_(std::ldexp(1.0, -scale.slope_unit)),
          hard_link_(power(scale.hard_link)),
          max_cost_(power(scale.max_cost)),
          pin_(static_cast<Count>(power(scale.pin))) {}

    Count pin() const { return pin_; }
    Count soft_pin() const { return static_cast<Count>(power(scale_.soft_pin)); }

    template <class Number>
    [[gnu::always_inline]] Count link(Number capacity) const {
        if constexpr (exact && std::is_integral_v<Number>) {
            return static_cast<Count>(shifted(capacity, scale_.unit));
        }
        return static_cast<Count>(std::min(capacity * per_unit_, hard_link_));
    }

    [[gnu::always_inline]] Count link(const Numbers& capacities, Index entry) const {
        return capacities.visit([&](auto view) { return link(view(entry)); });
    }

    /// What the node gains by being in the foreground.
    [[gnu::always_inline]] Wide gain(const CutProblem& problem, Index node) const {
        const double source = problem.source[node], sink = problem.sink[node];
        if constexpr (!exact) {
            return std::clamp(source * per_unit_ - sink * per_unit_, -max_cost_, max_cost_);
        } else if (std::max(std::abs(source), std::abs(sink)) * per_unit_ < 0x1p126) {
            const Wide most = widened(max_cost_);
            return std::clamp(cost(problem.source, node) - cost(problem.sink, node), -most, most);
        }
        // Doubles this large differ either exactly or by more than `max_cost_`.
        return widened(std::clamp((source - sink) * per_unit_, -max_cost_, max_cost_));
    }

    Wide slope(const Numbers& slopes, Index node) const {
        if (exact && slopes.whole()) return shifted(slopes.as<Wide>(node), scale_.slope_unit);
        return widened(slopes[node] * per_slope_unit_);
    }

    /// Returns the count by which `lambda` multiplies a slope.
    Wide lambda(double value) const {
        return widened(std::ldexp(value, scale_.slope_unit - scale_.unit));
    }

    /// The inverse of `lambda`, for a ratio.
    double lambda(Wide numerator, Wide denominator) const {
        // Doubles divide with one rounding, where a longer quotient would be rounded again.
        const bool narrow = exact && std::max({numerator, -numerator, denominator}) < Wide(0x1p53);
        const long double ratio = narrow ? static_cast<double>(numerator) / denominator
                                         : static_cast<long double>(numerator) / denominator;
        return static_cast<double>(std::ldexp(ratio, scale_.unit - scale_.slope_unit)) + 0.0;
    }

  private:
    double power(int exponent) const { return std::ldexp(1.0, exponent - scale_.unit); }

    [[gnu::always_inline]] Wide cost(const Numbers& costs, Index node) const {
        if (costs.whole()) return shifted(costs.as<Wide>(node), scale_.unit);
        return widened(costs[node] * per_unit_);
    }

    /// The direct conversion to 128 bits is a library call.
    static Wide widened(double value) {
        if (exact && std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
        return static_cast<Wide>(value);
    }

    /// Only zero can need a shift as long as the type.
    static Wide shifted(Wide value, int unit) {
        if constexpr (exact) {
            return unit < 0 ? value << std::min(-unit, 127) : value >> std::min(unit, 127);
        }
        return value;
    }

    Scale scale_;
    double per_unit_, per_slope_unit_, hard_link_, max_cost_;
    Count pin_;
};

}  // namespace pyncut
