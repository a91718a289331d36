#pragma once

#include <vector>

#include "graphs/graph.hpp"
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

}  // namespace pyncut
