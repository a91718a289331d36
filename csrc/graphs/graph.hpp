// The two ways of storing a symmetric graph. Algorithms are templates over `for_each_link`.
#pragma once

#include <variant>

#include "support/views.hpp"

namespace pyncut {

/// A graph without indices: `weights[i][k]` joins nodes i and `i + offsets[k]`, and is zero where
/// that step would leave the grid. Each link is stored once.
struct StencilGraph {
    std::span<const Index> offsets;  // Positive and ascending.
    MatrixView<const float> weights;

    Index size() const { return weights.n_rows; }
    Index n_links() const { return 2 * weights.size(); }
    Index max_links(Index) const { return 2 * weights.n_cols; }

    /// Calls `first(neighbour, weight)` and `second(neighbour, weight)` in turn, so that a sum can
    /// run as two independent chains. Zero weights may be included; they are not links.
    template <class First, class Second>
    [[gnu::always_inline]] void for_each_link(Index node, First&& first, Second&& second) const {
        const Index n = size(), n_offsets = weights.n_cols;
        const Index reach = offsets.empty() ? 0 : offsets.back();
        const float* own = weights[node];
        if (node >= reach && node + reach < n) {
            for (Index k = 0; k < n_offsets; ++k) {
                first(node + offsets[k], own[k]);
                second(node - offsets[k], own[k - offsets[k] * n_offsets]);
            }
            return;
        }
        for (Index k = 0; k < n_offsets; ++k) {
            if (node + offsets[k] < n) first(node + offsets[k], own[k]);
            if (node >= offsets[k]) second(node - offsets[k], own[k - offsets[k] * n_offsets]);
        }
    }
};

/// Compressed sparse rows. Each link is stored in both of its rows; self-links are allowed.
template <class Weight>
struct SparseGraph {
    std::span<const Index> starts;
    std::span<const Node> neighbours;
    std::span<const Weight> weights;

    Index size() const { return std::ssize(starts) - 1; }
    Index n_links() const { return starts.back(); }
    Index max_links(Index node) const { return starts[node + 1] - starts[node]; }

    template <class First, class Second>
    [[gnu::always_inline]] void for_each_link(Index node, First&& first, Second&& second) const {
        Index link = starts[node];
        for (const Index end = starts[node + 1]; link + 1 < end; link += 2) {
            first(Index{neighbours[link]}, weights[link]);
            second(Index{neighbours[link + 1]}, weights[link + 1]);
        }
        if (link < starts[node + 1]) first(Index{neighbours[link]}, weights[link]);
    }
};

using AnyGraph = std::variant<StencilGraph, SparseGraph<float>, SparseGraph<double>>;

/// Calls `visit(neighbour, weight)` for each real link from `node` to another node.
template <class Graph, class Visit>
void for_each_neighbour(const Graph& graph, Index node, Visit&& visit) {
    const auto filter = [&](Index other, auto weight) {
        if (weight > 0 && other != node) visit(other, weight);
    };
    graph.for_each_link(node, filter, filter);
}

/// The same, with negative links too.
template <class Graph, class Visit>
void for_each_signed_neighbour(const Graph& graph, Index node, Visit&& visit) {
    const auto filter = [&](Index other, auto weight) {
        if (weight != 0 && other != node) visit(other, weight);
    };
    graph.for_each_link(node, filter, filter);
}

/// About how many nodes make a piece of a parallel loop that visits their links.
template <class Graph>
Index node_grain(const Graph& graph) {
    return std::clamp<Index>(65536 * graph.size() / (graph.n_links() + 1), 8, 2048);
}

}  // namespace pyncut
