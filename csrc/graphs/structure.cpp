#include "graphs/structure.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "support/disjoint_sets.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace pyncut {
namespace {

template <class Graph>
Degrees degrees_of(const Graph& graph, const Context& context) {
    struct Tally {
        Index node;
        double own = 0.0, outward = 0.0, strongest = 0.0;  // In float, weak links would vanish.
        void operator()(Index other, double weight) {
            if (!std::is_same_v<Graph, StencilGraph> && other == node) [[unlikely]] {
                own += weight;
                return;
            }
            outward += weight;
            strongest = std::max(strongest, weight);
        }
    };
    const std::vector<double> zeros(graph.size());
    Degrees result{zeros, zeros, zeros};
    parallel_for(graph.size(), node_grain(graph), context, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            Tally a{node}, b{node};
            graph.for_each_link(node, a, b);
            result.outward[node] = a.outward + b.outward;
            result.total[node] = result.outward[node] + a.own + b.own;
            result.strongest[node] = std::max(a.strongest, b.strongest);
        }
    });
    return result;
}

template <class Graph>
Grouping components_of(const Graph& graph, const Context& context) {
    const Index n = graph.size();
    DisjointSets sets(n);
    const auto join_row = [&](Index node) {
        Node root = sets.find(node);
        for_each_neighbour(graph, node, [&](Index other, auto) {
            if (sets.find(other) != root) root = sets.join(root, other);
        });
        if (node % 64 == 0) context.poll();
    };
    // Joining a sample of the rows leaves one giant set in most graphs. Each link is stored in
    // both of its rows, so the giant's rows can then be skipped (Sutton et al. 2018, "Afforest").
    const Index step = std::max<Index>(1, graph.n_links() / (3 * n)) | 1;
    for (Index node = 0; node < n; node += step) join_row(node);

    Grouping result{std::vector<Node>(n)};
    std::vector<Index> sizes;
    const auto count = [&] {
        result.n_groups = sets.number(result.group);
        sizes.assign(result.n_groups, 0);
        for (const Node group : result.group) ++sizes[group];
    };
    count();
    const Index giant = std::ranges::max_element(sizes) - sizes.begin();
    for (Index node = 0; node < n; ++node) {
        if (result.group[node] != giant && node % step != 0) join_row(node);
    }
    count();

    std::vector<Node> order(result.n_groups), rank(result.n_groups);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](Node a, Node b) { return sizes[a] > sizes[b]; });
    for (Node i = 0; i < result.n_groups; ++i) rank[order[i]] = i;
    for (Node& group : result.group) group = rank[group];
    return result;
}

/// Returns the flaw that `check(begin, end)` finds in the earliest piece of rows that has one.
template <class Check>
Flaw first_flaw(Index n, Index grain, const Context& context, const Check& check) {
    std::vector<Flaw> flaws(ceil_div(n, grain));
    parallel_for(n, grain, context,
                 [&](Index begin, Index end) { flaws[begin / grain] = check(begin, end); });
    const auto found = std::ranges::find_if(flaws, [](Flaw flaw) { return flaw.kind; });
    return found == flaws.end() ? Flaw{} : *found;
}

}  // namespace

Degrees degrees(const AnyGraph& graph, const Context& context) {
    return std::visit([&](const auto& each) { return degrees_of(each, context); }, graph);
}

Grouping connected_components(const AnyGraph& graph, const Context& context) {
    return std::visit([&](const auto& each) { return components_of(each, context); }, graph);
}

std::vector<double> group_sums(const Grouping& grouping, std::span<const double> values) {
    std::vector<double> sums(grouping.n_groups);
    for (Index i = 0; i < std::ssize(values); ++i) sums[grouping.group[i]] += values[i];
    return sums;
}

Members::Members(std::span<const Node> group, Index n_groups)
    : starts_(n_groups + 2), nodes_(group.size()) {
    for (const Node each : group) ++starts_[each + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Node node = 0; node < std::ssize(group); ++node) nodes_[starts_[group[node] + 1]++] = node;
}

template <class Weight>
Flaw find_flaw(const SparseGraph<Weight>& graph, const Context& context, bool is_signed) {
    const auto starts = graph.starts;
    const auto neighbours = graph.neighbours;
    const auto weights = graph.weights;
    const Index n = graph.size();
    if (starts[0] != 0 || !std::ranges::is_sorted(starts) ||
        starts[n] > std::min(std::ssize(neighbours), std::ssize(weights))) {
        return {Flaw::bad_index};
    }
    const Weight least = is_signed ? std::numeric_limits<Weight>::lowest() : 0;
    // Each entry adds a hash that an equal mirror entry takes away again.
    std::atomic<std::uint64_t> imbalance = 0;
    const Flaw flaw = first_flaw(n, node_grain(graph), context, [&](Index begin, Index end) {
        Flaw found;
        std::uint64_t sum = 0;
        for (Index row = begin; row < end; ++row) {
            for (Index link = starts[row], last = -1; link < starts[row + 1]; ++link) {
                const Index col = neighbours[link];
                const Weight weight = weights[link];
                const bool plain = weight >= least && weight <= std::numeric_limits<Weight>::max();
                if (col <= last || col >= n || !plain) [[unlikely]] {
                    if (col < 0 || col >= n) return Flaw{Flaw::bad_index, row, col};
                    if (col <= last) return Flaw{Flaw::not_canonical, row, col};
                    const auto kind = std::isfinite(weight) ? Flaw::negative : Flaw::not_finite;
                    if (!found.kind) found = {kind, row, col};
                }
                last = col;
                const auto pair = random_bits(0, (row + col) << 31 | std::abs(row - col));
                sum +=
                    (col - row) * random_bits(pair, std::bit_cast<std::uint64_t>(double{weight}));
            }
        }
        imbalance += sum;
        return found;
    });
    if (flaw.kind || imbalance == 0) return flaw;

    // As the rows ascend, so do the places of their mirror entries, so one cursor per row finds
    // them all. Mirror entries may differ by the rounding of a weight computed in float.
    const Index grain = std::max(node_grain(graph), ceil_div(n, 16));
    return first_flaw(n, grain, context, [&](Index begin, Index end) {
        std::vector<Index> cursors(n, -1);
        for (Index row = begin; row < end; ++row) {
            for (Index link = starts[row]; link < starts[row + 1]; ++link) {
                const Index col = neighbours[link], stop = starts[col + 1];
                Index at = cursors[col];
                if (at < 0) {
                    const Node* all = neighbours.data();
                    at = std::lower_bound(all + starts[col], all + stop, row) - all;
                }
                while (at < stop && neighbours[at] < row) ++at;
                const Weight mirror = at < stop && neighbours[at] == row ? weights[at++] : 0;
                cursors[col] = at;
                if (std::abs(mirror - weights[link]) > Weight(1e-4) * std::abs(weights[link])) {
                    return Flaw{Flaw::asymmetric, row, col};
                }
            }
            if (row % 64 == 0) context.poll();
        }
        return Flaw{};
    });
}

template Flaw find_flaw(const SparseGraph<float>&, const Context&, bool);
template Flaw find_flaw(const SparseGraph<double>&, const Context&, bool);

std::vector<Index> row_starts(const StencilGraph& graph, const Context& context) {
    std::vector<Index> starts(graph.size() + 1);
    parallel_for(graph.size(), node_grain(graph), context, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            Index count = 0;
            for_each_signed_neighbour(graph, node, [&](Index, float) { ++count; });
            starts[node + 1] = count;
        }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
}

void compress(const StencilGraph& graph, std::span<const Index> starts, std::span<Node> neighbours,
              std::span<float> weights, const Context& context) {
    parallel_for(graph.size(), node_grain(graph), context, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            // Links come nearest first on each side, so the row is filled from its middle.
            Index above = starts[node];
            for_each_signed_neighbour(graph, node,
                                      [&](Index other, float) { above += other < node; });
            Index below = above;
            for_each_signed_neighbour(graph, node, [&](Index other, float weight) {
                const Index link = other < node ? --below : above++;
                neighbours[link] = static_cast<Node>(other);
                weights[link] = weight;
            });
        }
    });
}

}  // namespace pyncut
