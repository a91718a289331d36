// Checks a cut's numbers, and chooses the type and the unit in which its flow is counted.
#pragma once

#include "flow/problem.hpp"

namespace pyncut {

/// The term `lambda * slope[i]` that a parametric cut adds to `source[i]`.
struct Sweep {
    Numbers slope;
    std::span<const double> lambdas;  // Ascending. Empty asks for every breakpoint.
};

/// Where all inputs are multiples of one power of two, and their sums fit, the flow is counted in
/// integers, and the cut is exact, ties included. Whole numbers may take 128 bits for that.
///
/// Other inputs stay in floating point, since no one unit suits numbers of many magnitudes. A flow
/// across the final cut never exceeds that cut's cost, so rounding errors are small beside it.
struct Scale {
    enum Type { int64, int128, floating };
    Type type = floating;

    // The rest are exponents of two.
    int unit = 0;        // What a count of 1 stands for, in links and in costs.
    int slope_unit = 0;  // And in slopes.
    int hard_link = 0;   // Stands for an infinite link: no cut that can avoid one costs as much.
    int soft_pin = 0;    // Stands for an infinite lambda: it outweighs all finite costs and links.
    int pin = 0;         // Outweighs all of a node's links, so that larger costs can be cut to it.
    int max_cost = 0;    // A cost beyond this acts as a pin at every lambda.
};

/// Throws `std::invalid_argument` for numbers that make no cut problem. `sweep` may be null.
Scale choose_scale(const CutProblem& problem, const Sweep* sweep, const Context& context);

}  // namespace pyncut
