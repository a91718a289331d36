#include "spectral/partition.hpp"

#include <deque>

#include "spectral/classes.hpp"
#include "spectral/rotation.hpp"

namespace pyncut {
namespace {

/// A small graph can afford to polish several candidates to the end.
template <class Graph>
Index effort_for(const Graph& graph) {
    return 4'000'000 / (graph.n_links() + graph.size());
}

/// Polishes the most promising of the candidates, and the first, whose rough outline may hide its
/// worth. Returns the best outcome.
template <class Graph, class Guide>
Partition polish(const Graph& graph, const Guide& guide, std::vector<std::vector<Node>> candidates,
                 Index n_classes, const Context& context) {
    const Index effort = effort_for(graph);
    std::deque<Classes<Graph, Guide>> all;
    std::vector<double> values;
    for (auto& labels : candidates)
        values.push_back(
            all.emplace_back(graph, guide, std::move(labels), n_classes, context).ncut());
    std::ranges::sort(values);
    const double cutoff = values[std::min(effort, std::ssize(values) - 1)];

    Partition best{{}, HUGE_VAL};
    for (auto& classes : all) {
        if (classes.ncut() > cutoff && &classes != &all.front()) continue;
        classes.improve(static_cast<int>(std::min<Index>(4 + 8 * effort, 100)));
        if (Partition next = classes.finish(); next.ncut < best.ncut) best = std::move(next);
    }
    context.report(1.0);
    return best;
}

/// How well each class suits each unit, by the labels of its nodes and of their neighbours.
template <class Graph>
Matrix<double> unit_scores(const Graph& graph, const Guidance& guide, std::span<const Node> labels,
                           Index n_classes, const Context& context) {
    Matrix<double> scores(guide.rules.apart.size(), n_classes, 0.0);
    parallel_for(scores.n_rows, 64, context, [&](Index begin, Index end) {
        for (Index unit = begin; unit < end; ++unit) {
            const auto nodes = guide.members[unit];
            const auto vote = [&](Index node, double weight) {
                scores[unit][labels[node]] += weight;
            };
            for (const Node node : nodes) {
                vote(node, guide.volumes[node] > 0 ? guide.volumes[node] / 2 : 1e-300);
                if (nodes.size() <= Guidance::most_movable) graph.for_each_link(node, vote, vote);
            }
        }
    });
    return scores;
}

/// Gives the units their colours, and returns the share of a unit's nodes that changed, on average.
double enforce(const Guidance& guide, std::span<const Node> colours, std::vector<Node>& labels) {
    double changed = 0.0;
    for (Index unit = 0; unit < std::ssize(colours); ++unit) {
        const auto nodes = guide.members[unit];
        for (const Node node : nodes) {
            if (std::exchange(labels[node], colours[unit]) != colours[unit])
                changed += 1.0 / nodes.size();
        }
    }
    return changed / std::max<Index>(std::ssize(colours), 1);
}

/// Gives each empty class a node or a unit from a class that has several. That breaks no rule.
void fill_empty_classes(const Guidance& guide, Index n_classes, std::vector<Node>& labels) {
    const auto movers = [&](const Node& node) {
        const Node unit = guide.rules.unit[node];
        return unit < guide.rules.apart.size() ? guide.members[unit] : std::span(&node, 1);
    };
    std::vector<Index> sizes(n_classes);
    for (const Node label : labels) ++sizes[label];
    for (Node empty = 0, node = 0; empty < n_classes; ++empty) {
        if (sizes[empty] > 0) continue;
        while (node < std::ssize(labels) && sizes[labels[node]] == std::ssize(movers(node))) ++node;
        require(node < std::ssize(labels), "expected a node or a unit for each class");
        sizes[labels[node]] -= sizes[empty] = std::ssize(movers(node));
        for (const Node each : movers(node)) labels[each] = empty;
    }
}

}  // namespace

Partition discretize(const AnyGraph& graph, MatrixView<const double> vectors, Index n_classes,
                     std::uint64_t seed, const Context& context) {
    const auto run = [&](const auto& each) {
        return polish(each, NoGuidance{},
                      rotate_to_labels(vectors, n_classes, 1 + effort_for(each), seed, context),
                      n_classes, context);
    };
    return std::visit(run, graph);
}

std::variant<Partition, Colouring> discretize(const GuidedLaplacian& problem, const Rules& rules,
                                              Starts starts, Index n_classes, std::uint64_t seed,
                                              const Context& context) {
    const Guidance guide{problem.ground(), problem.volumes(), rules,
                         Members(rules.unit, rules.apart.size() + 1)};
    const auto run = [&](const auto& graph) -> std::variant<Partition, Colouring> {
        for (const auto basis : starts.bases) {
            for (auto& labels :
                 rotate_to_labels(basis, n_classes, 1 + effort_for(graph), seed, context))
                starts.labels.push_back(std::move(labels));
        }
        std::vector<std::pair<double, std::vector<Node>>> repaired;
        Colouring colouring;
        for (int n_failures = 0; auto& labels : starts.labels) {
            if (rules.apart.size() > 0) {
                colouring = colour(rules.apart,
                                   unit_scores(graph, guide, labels, n_classes, context), context);
                if (colouring.outcome == Colouring::impossible) break;
                if (colouring.outcome == Colouring::abandoned) {
                    if (++n_failures == 2) break;
                    continue;
                }
            }
            const double repair = enforce(guide, colouring.colours, labels);
            fill_empty_classes(guide, n_classes, labels);
            repaired.emplace_back(repair, std::move(labels));
        }
        if (repaired.empty()) return colouring;

        // Cutting out just the marked nodes often has the lowest objective, and is never what was
        // meant. So only the starts that came nearest to obeying by themselves go on.
        std::ranges::stable_sort(repaired, {}, [](const auto& each) { return each.first; });
        std::vector<std::vector<Node>> candidates;
        for (auto& [repair, labels] : repaired) {
            if (repair <= repaired[0].first + 0.05 && std::ranges::count(candidates, labels) == 0)
                candidates.push_back(std::move(labels));
        }
        return polish(graph, guide, std::move(candidates), n_classes, context);
    };
    return std::visit(run, problem.graph());
}

}  // namespace pyncut
