// The solver for graphs of high dimension, where coarse levels fill in and tell little.
#pragma once

#include "spectral/subspace.hpp"

namespace pyncut {

/// Whether pieces of a `1 / width` share of the graph are mostly boundary, so that few values can
/// be small. That is so in networks and among neighbours in many dimensions, and in any graph that
/// has few nodes per vector.
bool expands(const AnyGraph& graph, Index width);

/// Subspace iteration with a Chebyshev filter, for a plain problem.
///
/// Its rounds need a tenth of the tall products of Lanczos's, but it is quick only if the block's
/// last value is high. It gives up, unconverged, as soon as it sees otherwise. Where the wanted
/// values are crowded, Lanczos finishes its work.
Eigenpairs<float> filtered_iteration(const Problem& problem, const Target& target,
                                     const Context& context);

}  // namespace pyncut
