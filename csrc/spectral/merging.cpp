#include "spectral/merging.hpp"

#include <map>
#include <queue>
#include <utility>

#include "support/disjoint_sets.hpp"

namespace pyncut {
namespace {

/// Contracting link by link is slow, so it waits for a level this small.
constexpr Index most_links = 40'000;

/// A link counts in proportion to the volumes that it joins, or the largest piece would swallow the
/// fringes of all others before those are whole.
template <class Graph>
Grouping contract_greedily(const Graph& graph, std::span<const double> mass, Index n_least,
                           double least_share, const Context& context) {
    std::vector<std::map<Node, double>> links(graph.size());
    std::priority_queue<std::tuple<double, Node, Node>> queue;  // Stale entries stay in it.
    std::vector<double> volumes(mass.begin(), mass.end());
    const auto strength = [&](Node a, Node b, double weight) {
        return weight / volumes[a] / volumes[b];
    };
    const auto add = [&](Node a, Node b, double weight) {
        const double sum = links[b][a] = links[a][b] += weight;
        if (sum > 0) queue.emplace(strength(a, b, sum), a, b);
    };
    for (Node node = 0; node < graph.size(); ++node) {
        for_each_signed_neighbour(graph, node, [&](Index other, double weight) {
            if (other < node) add(node, static_cast<Node>(other), weight);
        });
        context.poll();
    }
    DisjointSets sets(graph.size());
    for (Index n_left = graph.size(); n_left > n_least && !queue.empty();) {
        auto [promised, kept, gone] = queue.top();
        queue.pop();
        const auto link = links[kept].find(gone);
        if (link == links[kept].end() ||
            link->second <= least_share * std::min(volumes[kept], volumes[gone]))
            continue;
        if (const double now = strength(kept, gone, link->second); now < 0.8 * promised) {
            queue.emplace(now, kept, gone);
            continue;
        }
        if (links[kept].size() < links[gone].size()) std::swap(kept, gone);
        volumes[kept] += volumes[gone];
        for (const auto& [other, each] : std::exchange(links[gone], {})) {
            links[other].erase(gone);
            if (other != kept) add(kept, other, each);
        }
        sets.join(kept, gone), --n_left;
        context.poll();
    }
    Grouping pieces{std::vector<Node>(graph.size())};
    pieces.n_groups = sets.number(pieces.group);
    return pieces;
}

/// Gives each node in turn the class that draws it most. A node labelled -1 draws none.
///
/// The ratios of the true objective would mislead here: a coarse group has a rough outline, so a
/// class could lower its ratio by dropping all but its smoothest items.
void settle(const GuidedLaplacian& problem, std::span<const Node> order, Index n_classes,
            std::vector<Node>& labels, const Context& context) {
    std::vector<double> links(n_classes + 1);
    std::vector<Index> sizes(n_classes + 1);
    for (const Node label : labels) ++sizes[label + 1];
    const auto sweep = [&](const auto& graph) {
        for (const Node node : order) {
            Index best = labels[node] + 1;
            if (best > 0 && sizes[best] == 1) continue;
            std::ranges::fill(links, 0.0);
            for_each_signed_neighbour(graph, node, [&](Index other, double weight) {
                links[labels[other] + 1] += weight;
            });
            --sizes[best];
            for (Index k = 1; k <= n_classes; ++k)
                best = best == 0 || links[k] > links[best] ? k : best;
            ++sizes[best], labels[node] = static_cast<Node>(best - 1);
            if (node % 256 == 0) context.poll();
        }
    };
    std::visit(sweep, problem.graph());
}

std::vector<Node> inherited(std::span<const Node> group, const std::vector<Node>& labels) {
    std::vector<Node> finer(group.size());
    std::ranges::transform(group, finer.begin(), [&](Node each) { return labels[each]; });
    return finer;
}

}  // namespace

Merging::Merging(const GuidedLaplacian& problem, const Levels* levels, Index n_least,
                 double least_share, const Context& context)
    : chain_{&problem} {
    const auto follow = [&](const Problem& next, std::span<const Node> group) {
        chain_.push_back(static_cast<const GuidedLaplacian*>(&next)), groups_.push_back(group);
    };
    const auto n_links = [](const auto& graph) { return graph.n_links(); };
    for (Index level = 1; std::visit(n_links, chain_.back()->graph()) > most_links; ++level) {
        if (levels) {
            if (level == levels->size() || levels->problem(level).size() < n_least) break;
            follow(levels->problem(level), levels->group(level - 1));
        } else {
            auto next = chain_.back()->coarsen(
                level == 1 ? CoarseningFor::eigenvectors : CoarseningFor::preconditioner, context);
            if (!next || next->problem->size() < n_least) break;
            const Coarsening& kept = own_.emplace_back(std::move(*next));
            follow(*kept.problem, kept.grouping.group);
        }
    }
    const auto contract_all = [&](const auto& graph) {
        return contract_greedily(graph, chain_.back()->mass(), n_least, least_share, context);
    };
    Grouping pieces = std::visit(contract_all, chain_.back()->graph());
    const Index n_pieces = pieces.n_groups;
    const Coarsening& last =
        own_.emplace_back(chain_.back()->contracted(std::move(pieces), n_pieces, context));
    follow(*last.problem, last.grouping.group);
}

std::vector<Node> Merging::pieces() const {
    std::vector<Node> pieces(groups_.back().begin(), groups_.back().end());
    for (Index level = std::ssize(groups_) - 1; level-- > 0;)
        pieces = inherited(groups_[level], pieces);
    return pieces;
}

std::vector<Node> Merging::labels(Index n_classes, const Context& context) const {
    // The heaviest pieces found the classes.
    const auto volumes = chain_.back()->mass();
    std::vector<Node> order(volumes.size()), labels(volumes.size(), -1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](Node node) { return volumes[node]; });
    for (Node k = 0; k < n_classes; ++k) labels[order[k]] = k;
    settle(*chain_.back(), order, n_classes, labels, context);
    for (Index level = std::ssize(groups_); level > 0; --level) {
        order.resize(labels.size());
        std::iota(order.begin(), order.end(), 0);
        for (int sweep = 0; sweep < 2; ++sweep)
            settle(*chain_[level], order, n_classes, labels, context);
        labels = inherited(groups_[level - 1], labels);
    }
    return labels;
}

}  // namespace pyncut
