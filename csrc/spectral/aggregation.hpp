// Coarsening a graph from its weights alone, so that grids and other graphs share it.
#pragma once

#include "graphs/product.hpp"
#include "graphs/signed.hpp"
#include "spectral/laplacian.hpp"

namespace pyncut {

/// Gathers the nodes into small connected groups on which smooth vectors are nearly constant. A
/// signed graph needs `Product::attraction`, and the degrees of its positive links. For
/// eigenvectors, a node with an infinite total stays alone.
template <Product kind>
Grouping aggregate(const AnyGraph& graph, const Degrees& degrees, CoarseningFor use,
                   const Context& context);

/// The graph of the groups, without self-links.
OwnedGraph contract(const AnyGraph& graph, const Degrees& degrees, const Grouping& grouping,
                    const Context& context);

/// The same for signed links, where `sizes` sums the magnitudes of each node's links. The nodes of
/// the last `n_rigid` groups are tied, so their links do not give.
OwnedGraph contract(const AnyOverlay& graph, std::span<const double> sizes,
                    const Grouping& grouping, Index n_rigid, const Context& context);

}  // namespace pyncut
