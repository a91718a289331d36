// The nested minimum cuts of a problem whose foreground gains `lambda * slope`.
#pragma once

#include "flow/scale.hpp"

namespace pyncut {

/// Writes when each node enters the smallest foreground of least cost: at the first of the sweep's
/// lambdas that holds it, or, if there are none, just above `entries[node]`, which is -inf for a
/// node that is always in. It is +inf for one that never is.
void parametric_min_cut(const CutProblem& problem, const Sweep& sweep, std::span<double> entries,
                        const Context& context);

}  // namespace pyncut
