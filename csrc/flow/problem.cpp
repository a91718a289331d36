#include "flow/problem.hpp"

#include <limits>

namespace pyncut {
namespace {

// Labels of the flow solver run a little past the number of nodes.
constexpr Index max_nodes = std::numeric_limits<Node>::max() - 8;

}  // namespace

GridLinks::GridLinks(Index n_nodes, std::span<const Index> offsets, Numbers capacities)
    : n_nodes(n_nodes),
      offsets(offsets),
      capacities(capacities),
      n_entries(n_nodes * std::ssize(offsets)),
      max_degree(2 * std::ssize(offsets)) {
    require(n_nodes > 0 && n_nodes <= max_nodes, "graph must have from 1 to 2**31 - 9 nodes");
    for (const Index offset : offsets) {
        require(offset > 0 && offset < n_nodes, "graph must have offsets that lead forward");
        reach = std::max(reach, offset);
    }
}

SparseLinks::SparseLinks(std::span<const Index> starts, std::span<const Node> heads,
                         Numbers capacities, const Context& context)
    : n_nodes(std::ssize(starts) - 1), starts(starts), heads(heads), capacities(capacities) {
    constexpr auto broken = "graph has broken sparse indices; graph.check_format() will say more";
    require(n_nodes > 0 && n_nodes <= max_nodes, "graph must have from 1 to 2**31 - 9 nodes");
    n_entries = starts.back();
    require(starts[0] == 0 && std::ranges::is_sorted(starts) && n_entries <= std::ssize(heads),
            broken);

    // Rows are taken in order, so in a sorted row each mirror lies just past the one before.
    struct Row {
        Index unseen, start, end, n_arcs;
    };
    std::vector<Row> rows(n_nodes);
    for (Index i = 0; i < n_nodes; ++i) rows[i] = {starts[i], starts[i], starts[i + 1], n_own(i)};
    constexpr Node unpaired = -1;
    twins.assign(n_entries, unpaired);
    for (Index node = 0; node < n_nodes; ++node) {
        for_each_entry(node, [&](Index head, Index entry) {
            if (twins[entry] != unpaired) return;
            require(head >= 0 && head < n_nodes, broken);
            reach = std::max(reach, std::abs(head - node));
            Row& row = rows[head];
            if (head > node) {
                while (row.unseen < row.end && heads[row.unseen] < node) ++row.unseen;
                if (row.unseen < row.end && heads[row.unseen] == node) {
                    twins[entry] = static_cast<Node>(row.unseen - row.start);
                    twins[row.unseen++] = static_cast<Node>(entry - starts[node]);
                    return;
                }
            }
            twins[entry] = static_cast<Node>(row.n_arcs++);
        });
        if (node % 1024 == 0) context.poll();
    }
    first_arcs.resize(n_nodes + 1);
    for (Index node = 0; node < n_nodes; ++node) {
        first_arcs[node + 1] = first_arcs[node] + rows[node].n_arcs;
        max_degree = std::max(max_degree, rows[node].n_arcs);
    }
    require(max_degree <= max_nodes, "graph may have at most 2**31 - 9 links at one node");
}

void refuse_to_cut(Index tail, Index head) {
    throw std::invalid_argument("the pins contradict each other: they force node " +
                                std::to_string(tail) + " into the foreground and node " +
                                std::to_string(head) + " into the background, but the link " +
                                "between the two is infinite");
}

}  // namespace pyncut
