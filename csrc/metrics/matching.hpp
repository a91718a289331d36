// The cheapest of the largest matchings of a bipartite graph, kept as its nodes come and go.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// The Hungarian method on a sparse graph, in integers, so that it is exact.
///
/// A matched pair earns `reward - cost`, and the reward exceeds the cost of any whole matching, so
/// the greatest earnings belong to the cheapest of the largest matchings. Each present node has a
/// price of at least 0. The prices at the ends of a link add up to at least what it would earn, and
/// to exactly that if it is matched. By duality the matching is then best once every unmatched node
/// has price 0. A node that comes or goes breaks this at one node only, and one search for a
/// shortest path mends it, most often among a few neighbours.
class Matching {
  public:
    using Cost = std::int64_t;

    struct Link {
        Node first;
        Node second;
        Cost cost;
    };

    static constexpr Cost reward = Cost{1} << 60;
    static constexpr Node nobody = -1;

    /// The links must form a bipartite graph. All nodes start absent.
    Matching(Index n_nodes, std::span<const Link> links);

    /// Takes out the present nodes `leaving`, puts in the absent nodes `arriving`, and makes the
    /// matching best again.
    void update(std::span<const Node> leaving, std::span<const Node> arriving,
                const Context& context);

    Node partner(Node node) const { return nodes_[node].partner; }

  private:
    /// So high that no link to the node is worth following.
    static constexpr Cost absent_price = 2 * reward;
    static constexpr Cost unreached = 4 * reward;

    struct State {
        Cost price = absent_price;
        Cost distance = unreached;
        Node partner = nobody;
        Node reached_from = nobody;
    };

    struct Arc {
        Cost earnings;
        Node head;
    };

    struct Candidate {
        Cost distance;
        Node node;
        bool operator<(const Candidate& other) const { return distance > other.distance; }
    };

    std::span<const Arc> arcs(Node node) const {
        return {arcs_.data() + first_arc_[node], arcs_.data() + first_arc_[node + 1]};
    }

    void mend(Node root);

    std::vector<State> nodes_;
    std::vector<Index> first_arc_;
    std::vector<Arc> arcs_;
    std::vector<Candidate> heap_;
    std::vector<Node> reached_;
};

/// Mixes the bits of `value`: a fixed stand-in for a random number.
constexpr std::uint64_t scramble(std::uint64_t value) {
    for (int round = 0; round < 2; ++round) value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    return value ^ value >> 31;
}

}  // namespace pyncut
