// Constrained parametric min-cuts: many sweeps of one graph, each from its own seeds.
#pragma once

#include "proposals/pool.hpp"

namespace pyncut {

struct SweepJobs {
    SparseGraph<float> graph;
    std::span<const float> areas;  // Each node's slope.
    std::span<const Node> firsts;  // Node i stands for the regions from firsts[i] to firsts[i + 1].
    MatrixView<const float> gains;    // A row for each sweep; +inf and -inf are its seeds.
    std::span<const double> lambdas;  // Ascending.
    double least_area;
};

/// Returns the rows of a pool: at each level, the connected pieces of the foreground that have
/// grown.
std::vector<Word> sweep_masks(const SweepJobs& jobs, const Context& context);

}  // namespace pyncut
