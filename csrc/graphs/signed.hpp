// Graphs in which a negative weight repels, and which may have a few more links on top.
#pragma once

#include <vector>

#include "graphs/graph.hpp"
#include "support/context.hpp"

namespace pyncut {

/// The sum of two graphs, so that a stencil need not be compressed to gain some links. `extra`
/// has a row for every node, and may have more nodes than `base`.
template <class Graph>
struct Overlay {
    Graph base;
    SparseGraph<double> extra;

    Index size() const { return extra.size(); }
    Index n_links() const { return base.n_links() + extra.n_links(); }
    Index max_links(Index node) const {
        return (node < base.size() ? base.max_links(node) : 0) + extra.max_links(node);
    }

    template <class First, class Second>
    [[gnu::always_inline]] void for_each_link(Index node, First&& first, Second&& second) const {
        if (node < base.size()) base.for_each_link(node, first, second);
        extra.for_each_link(node, first, second);
    }
};

using AnyOverlay =
    std::variant<Overlay<StencilGraph>, Overlay<SparseGraph<float>>, Overlay<SparseGraph<double>>>;

inline AnyOverlay overlay(const AnyGraph& base, const SparseGraph<double>& extra) {
    return std::visit(
        [&]<class Graph>(const Graph& each) { return AnyOverlay(Overlay<Graph>{each, extra}); },
        base);
}

/// One node's links, as magnitudes.
struct SignedDegree {
    double attraction = 0.0, repulsion = 0.0;  // To other nodes.
    double strongest = 0.0;                    // The largest attraction.
    double harshest = 0.0;                     // The largest repulsion.
    double own = 0.0;                          // The self-link, with its sign.
};

std::vector<SignedDegree> signed_degrees(const AnyGraph& graph, const Context& context);

bool has_negative_weight(const StencilGraph& graph, const Context& context);

/// Sets `net` to the weights of `attraction - repulsion`, which have the same offsets, and returns
/// how much of each node's links cancels.
std::vector<double> subtract(const StencilGraph& attraction, const StencilGraph& repulsion,
                             MatrixView<float> net, const Context& context);

/// Sums the links between each two of a few groups; the result is a square matrix.
std::vector<double> link_table(const AnyGraph& graph, std::span<const Node> group, Index n_groups,
                               const Context& context);

}  // namespace pyncut
