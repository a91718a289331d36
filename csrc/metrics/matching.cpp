#include "metrics/matching.hpp"

#include <numeric>
#include <utility>

namespace pyncut {

Matching::Matching(Index n_nodes, std::span<const Link> links)
    : nodes_(n_nodes), first_arc_(n_nodes + 1), arcs_(2 * links.size()) {
    for (const Link& link : links) ++first_arc_[link.first], ++first_arc_[link.second];
    std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
    for (const Link& link : links) {
        arcs_[--first_arc_[link.first]] = {reward - link.cost, link.second};
        arcs_[--first_arc_[link.second]] = {reward - link.cost, link.first};
    }
}

void Matching::update(std::span<const Node> leaving, std::span<const Node> arriving,
                      const Context& context) {
    std::vector<Node> broken(arriving.begin(), arriving.end());
    for (const Node node : leaving) {
        if (const Node widow = std::exchange(nodes_[node], State{}).partner; widow != nobody) {
            nodes_[widow].partner = nobody;
            broken.push_back(widow);
        }
    }
    for (const Node node : arriving) {
        Cost price = 0;
        for (const Arc& arc : arcs(node)) {
            price = std::max(price, arc.earnings - nodes_[arc.head].price);
        }
        nodes_[node].price = price;
    }

    // Taken in order along a curve, each node would push the whole matched stretch behind it.
    // Shuffled, they leave unmatched nodes all along the curve, and the searches end near by.
    for (std::size_t i = 1; i < broken.size(); ++i) {
        std::swap(broken[i], broken[scramble(i) % (i + 1)]);
    }
    for (Index i = 0; i < std::ssize(broken); ++i) {
        const State& state = nodes_[broken[i]];
        if (state.partner == nobody && state.price > 0 && state.price != absent_price) {
            mend(broken[i]);
        }
        if (i % 64 == 0) context.poll();
    }
}

/// Dijkstra's search along alternating paths, where a link is as long as its prices exceed its
/// earnings. A path ends at an unmatched node of the far side, which gains a partner, or at a node
/// of the root's side, which gives up its partner at the further cost of its price.
void Matching::mend(Node root) {
    Cost shortest = unreached;
    Node end = nobody;
    bool ends_on_far_side = false;

    const auto scan = [&](Node node, Cost distance) {
        const Cost base = distance + nodes_[node].price;
        if (base < shortest) shortest = base, end = node, ends_on_far_side = false;
        for (const Arc& arc : arcs(node)) {
            State& head = nodes_[arc.head];
            const Cost through = base + head.price - arc.earnings;
            if (through >= std::min(shortest, head.distance)) continue;
            if (head.distance == unreached) reached_.push_back(arc.head);
            head.distance = through;
            head.reached_from = node;
            if (head.partner == nobody) {
                shortest = through, end = arc.head, ends_on_far_side = true;
            } else {
                heap_.push_back({through, arc.head});
                std::push_heap(heap_.begin(), heap_.end());
            }
        }
    };

    scan(root, 0);
    while (!heap_.empty() && heap_.front().distance < shortest) {
        const auto [distance, node] = heap_.front();
        std::pop_heap(heap_.begin(), heap_.end());
        heap_.pop_back();
        if (distance == nodes_[node].distance) scan(nodes_[node].partner, distance);
    }

    nodes_[root].price -= shortest;
    for (const Node node : reached_) {
        State& state = nodes_[node];
        if (const Cost lead = shortest - std::exchange(state.distance, unreached); lead > 0) {
            state.price += lead;
            nodes_[state.partner].price -= lead;
        }
    }
    heap_.clear();
    reached_.clear();

    Node far = ends_on_far_side ? end : std::exchange(nodes_[end].partner, nobody);
    while (far != nobody) {
        const Node near = nodes_[far].partner = nodes_[far].reached_from;
        far = std::exchange(nodes_[near].partner, far);
    }
}

}  // namespace pyncut
