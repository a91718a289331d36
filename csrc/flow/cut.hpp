// One minimum cut.
#pragma once

#include "flow/problem.hpp"

namespace pyncut {

/// Exact if all of the problem's numbers are integers.
using Cost = std::variant<Int128, double>;

/// Marks the smallest foreground of least cost, and returns that cost, summed from the inputs.
Cost min_cut(const CutProblem& problem, std::span<bool> foreground, const Context& context);

}  // namespace pyncut
