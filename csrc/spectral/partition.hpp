#pragma once

#include <vector>

#include "graphs/graph.hpp"
#include "spectral/colouring.hpp"
#include "spectral/guided.hpp"
#include "support/context.hpp"

namespace pyncut {

struct Partition {
    std::vector<Node> labels;  // From 0, in order of first appearance.
    double ncut = 0.0;         // The sum over the classes of cut / volume.
};

/// Exactly `n_classes` classes from the lowest eigenvectors: the nearest discrete solution, and
/// then moves of single nodes, each of which lowers the true objective.
Partition discretize(const AnyGraph& graph, MatrixView<const double> vectors, Index n_classes,
                     std::uint64_t seed, const Context& context);

/// What labels must obey. A unit is a set of nodes that share a class.
struct Rules {
    std::span<const Node> unit;  // Of each node, or `apart.size()` for a node in none.
    SparseGraph<double> apart;   // Links the units that must not share one.
};

/// Where the search for a guided partition starts: sets of vectors to rotate, and labels.
struct Starts {
    std::vector<MatrixView<const double>> bases;
    std::vector<std::vector<Node>> labels;
};

/// The same for a guided cut, as the best outcome of several starts, each first made to obey the
/// rules. There must be `n_classes` nodes or units at least.
std::variant<Partition, Colouring> discretize(const GuidedLaplacian& problem, const Rules& rules,
                                              Starts starts, Index n_classes, std::uint64_t seed,
                                              const Context& context);

}  // namespace pyncut
