// Coarsening a graph from its weights alone, so that grids and other graphs share it.
#pragma once

#include "spectral/laplacian.hpp"

namespace pyncut {

/// Gathers the nodes into small connected groups on which smooth vectors are nearly constant.
Grouping aggregate(const Problem& problem, const AnyGraph& graph, const Degrees& degrees,
                   CoarseningFor use, const Context& context);

/// The graph of the groups, without self-links.
OwnedGraph contract(const AnyGraph& graph, const Degrees& degrees, const Grouping& grouping,
                    const Context& context);

}  // namespace pyncut
