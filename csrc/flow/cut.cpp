#include "flow/cut.hpp"

#include <numeric>

#include "flow/maxflow.hpp"

namespace pyncut {
namespace {

constexpr Index grain = 16384;

template <class Sum, class Links>
Sum cost_of(const CutProblem& problem, const Links& links, std::span<const bool> foreground,
            const Context& context) {
    std::vector<Sum> sums(ceil_div(links.n_nodes, grain));
    parallel_for(links.n_nodes, grain, context, [&](Index begin, Index end) {
        Sum sum = 0;
        for (Index node = begin; node < end; ++node) {
            if (!foreground[node]) {
                sum += problem.source.as<Sum>(node);
                continue;
            }
            sum += problem.sink.as<Sum>(node);
            links.for_each_entry(node, [&](Index head, Index entry) {
                if (foreground[head]) return;
                if (std::isinf(links.capacities[entry])) refuse_to_cut(node, head);
                sum += links.capacities.template as<Sum>(entry);
            });
        }
        sums[begin / grain] = sum;
    });
    return std::accumulate(sums.begin(), sums.end(), Sum{0});
}

}  // namespace

Cost min_cut(const CutProblem& problem, std::span<bool> foreground, const Context& context) {
    const Index n = problem.size();
    require(std::ssize(foreground) == n, "expected one result per node");
    with_network(problem, nullptr, context, [&]<class Network>(Network& network) {
        using Count = typename Network::Count;
        using Wide = typename Units<Count>::Wide;
        MaxFlow flow(network);
        const Matrix<Node> nodes(n, 1);
        parallel_for(
            n, grain, context, [&, units = network.units, problem](Index begin, Index end) {
                const Wide pin = units.pin();
                for (Index node = begin; node < end; ++node) {
                    nodes.data[node] = static_cast<Node>(node);
                    flow.excess(node) = Count(std::clamp(units.gain(problem, node), -pin, pin));
                }
            });
        flow.solve(nodes.flat(), context);
        parallel_for(n, grain, context, [&, foreground](Index begin, Index end) {
            for (Index node = begin; node < end; ++node)
                foreground[node] = flow.in_foreground(node);
        });
    });
    const auto cost = [&](const auto& links) -> Cost {
        if (links.capacities.whole() && problem.source.whole() && problem.sink.whole()) {
            return cost_of<Int128>(problem, links, foreground, context);
        }
        return static_cast<double>(cost_of<long double>(problem, links, foreground, context));
    };
    const Cost result = std::visit(cost, problem.links);
    context.report(1.0);
    return result;
}

}  // namespace pyncut
