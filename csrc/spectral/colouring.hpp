// Giving classes to units so that no two that must be apart share one.
#pragma once

#include <vector>

#include "graphs/graph.hpp"
#include "support/context.hpp"

namespace pyncut {

struct Colouring {
    enum Outcome { found, impossible, abandoned };
    Outcome outcome = found;
    std::vector<Node> colours;
    std::vector<Node> culprits;  // Unless found: the linked units on which the search failed.
};

/// Colours a graph with `scores.n_cols` colours, preferring for each node those that score highly.
///
/// It backtracks, taking next the node with the fewest colours left (Brelaz 1979). That is exact,
/// and immediate for two colours; the problem is hard for more, so the work is bounded.
Colouring colour(const SparseGraph<double>& apart, MatrixView<const double> scores,
                 const Context& context);

}  // namespace pyncut
