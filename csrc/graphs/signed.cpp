#include "graphs/signed.hpp"

#include <cmath>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

template <class Graph>
std::vector<SignedDegree> signed_degrees_of(const Graph& graph, const Context& context) {
    struct Tally {
        Index node;
        double positive = 0.0, negative = 0.0, strongest = 0.0, weakest = 0.0, own = 0.0;
        void operator()(Index other, double weight) {
            if (!std::is_same_v<Graph, StencilGraph> && other == node) [[unlikely]] {
                own += weight;
                return;
            }
            // Twice each part, without a branch that the signs would defeat.
            positive += std::abs(weight) + weight, negative += std::abs(weight) - weight;
            strongest = std::max(strongest, weight), weakest = std::min(weakest, weight);
        }
    };
    std::vector<SignedDegree> result(graph.size());
    parallel_for(graph.size(), node_grain(graph), context, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            Tally a{node}, b{node};
            graph.for_each_link(node, a, b);
            result[node] = {(a.positive + b.positive) / 2, (a.negative + b.negative) / 2,
                            std::max(a.strongest, b.strongest), -std::min(a.weakest, b.weakest),
                            a.own + b.own};
        }
    });
    return result;
}

}  // namespace

std::vector<SignedDegree> signed_degrees(const AnyGraph& graph, const Context& context) {
    return std::visit([&](const auto& each) { return signed_degrees_of(each, context); }, graph);
}

bool has_negative_weight(const StencilGraph& graph, const Context& context) {
    const auto count = [&](Index begin, Index end, double* total) {
        int n_negative = 0;
        for (Index i = begin; i < end; ++i) n_negative += graph.weights.data[i] < 0;
        *total += n_negative;
    };
    return parallel_sum(graph.weights.size(), 1 << 17, 1, context, count)[0] > 0;
}

std::vector<double> subtract(const StencilGraph& attraction, const StencilGraph& repulsion,
                             MatrixView<float> net, const Context& context) {
    const float *a = attraction.weights.data, *r = repulsion.weights.data;
    const auto fill = [&](Index begin, Index end, double* n_shared) {
        int count = 0;
        for (Index i = begin; i < end; ++i)
            net.data[i] = a[i] - r[i], count += (a[i] > 0) & (r[i] > 0);
        *n_shared += count;
    };
    std::vector<double> shared(attraction.size());
    if (parallel_sum(net.size(), 1 << 16, 1, context, fill)[0] == 0) return shared;
    parallel_for(net.n_rows, node_grain(attraction), context, [&](Index begin, Index end) {
        const Index n_offsets = net.n_cols;
        for (Index node = begin; node < end; ++node) {
            double ahead = 0.0, behind = 0.0;
            for (Index k = 0, link = node * n_offsets; k < n_offsets; ++k, ++link) {
                ahead += std::min(a[link], r[link]);
                const Index back = link - attraction.offsets[k] * n_offsets;
                if (back >= 0) behind += std::min(a[back], r[back]);
            }
            shared[node] = ahead + behind;
        }
    });
    return shared;
}

std::vector<double> link_table(const AnyGraph& graph, std::span<const Node> group, Index n_groups,
                               const Context& context) {
    const auto tabulate = [&](const auto& each) {
        return parallel_sum(each.size(), node_grain(each), n_groups * n_groups, context,
                            [&](Index begin, Index end, double* table) {
                                for (Index node = begin; node < end; ++node) {
                                    double* row = table + group[node] * n_groups;
                                    const auto add = [&](Index other, double weight) {
                                        row[group[other]] += weight;
                                    };
                                    each.for_each_link(node, add, add);
                                }
                            });
    };
    return std::visit(tabulate, graph);
}

}  // namespace pyncut
