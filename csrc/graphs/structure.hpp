// Facts about a graph that every algorithm starts from.
#pragma once

#include <vector>

#include "graphs/graph.hpp"
#include "support/context.hpp"

namespace pyncut {

struct Degrees {
    std::vector<double> total;      // All of a node's weights.
    std::vector<double> outward;    // Those to other nodes.
    std::vector<double> strongest;  // The largest of those.
};

Degrees degrees(const AnyGraph& graph, const Context& context);

/// A division of the nodes into groups numbered from 0.
struct Grouping {
    std::vector<Node> group;
    Index n_groups = 0;
};

std::vector<double> group_sums(const Grouping& grouping, std::span<const double> values);

/// The inverse of a `Grouping`: `members[g]` lists the nodes of group g in ascending order.
class Members {
  public:
    Members(std::span<const Node> group, Index n_groups);

    std::span<const Node> operator[](Index group) const {
        return std::span(nodes_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
    }

  private:
    std::vector<Index> starts_;
    std::vector<Node> nodes_;
};

/// The components that positive links connect, the one with most nodes first.
Grouping connected_components(const AnyGraph& graph, const Context& context);

/// What keeps a matrix from being a graph, and the first entry that shows it.
struct Flaw {
    enum Kind { none, bad_index, not_canonical, not_finite, negative, asymmetric };
    Kind kind = none;
    Index row = 0;
    Index col = 0;
};

/// Checks untrusted arrays. Canonical rows are sorted and free of duplicates.
template <class Weight>
Flaw find_flaw(const SparseGraph<Weight>& graph, const Context& context, bool is_signed = false);

/// Returns where each row starts in the compressed form of `graph`, and then the total.
std::vector<Index> row_starts(const StencilGraph& graph, const Context& context);

/// Writes the compressed form, with sorted rows and without zeros.
void compress(const StencilGraph& graph, std::span<const Index> starts, std::span<Node> neighbours,
              std::span<float> weights, const Context& context);

}  // namespace pyncut
