// Divide and conquer. A cut at one lambda settles every link across it, for all other lambdas too:
// below that lambda only its foreground is in doubt, and above it only its background. So each cut
// leaves two separate problems, and a sweep of L levels costs about log2(L) whole cuts.
//
// Each problem starts from no flow. Keeping the flow saves little, and would carry the rounding
// errors of one lambda into another that may be many orders of magnitude smaller.
#include "flow/parametric.hpp"

#include <atomic>
#include <numeric>

#include "flow/maxflow.hpp"
#include "support/tasks.hpp"

namespace pyncut {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Some nodes may have their breakpoints within the range of doubles, though their mean is not.
double in_range(double lambda) {
    constexpr double largest = std::numeric_limits<double>::max();
    return std::clamp(lambda, -largest, largest);
}

template <class Network>
class Sweeper {
    using Count = typename Network::Count;
    using Wide = typename Units<Count>::Wide;
    using Nodes = std::span<Node>;
    static constexpr bool exact = Units<Count>::exact;

  public:
    Sweeper(Network& network, const CutProblem& problem, const Sweep& sweep,
            std::span<double> entries, const Context& context)
        : network_(network),
          units_(network.units),
          problem_(problem),
          sweep_(sweep),
          entries_(entries),
          context_(context),
          flow_(network),
          order_(entries.size()),
          gains_(entries.size()),
          pinned_(entries.size()) {
        std::iota(order_.begin(), order_.end(), 0);
        parallel_for(std::ssize(order_), 16384, context, [&](Index begin, Index end) {
            for (Index node = begin; node < end; ++node) gains_[node] = units_.gain(problem, node);
        });
        spread_pins();
    }

    void find_levels() {
        struct Part {
            Nodes nodes;
            std::span<const double> lambdas;  // Those that may be the nodes' first.
            double fallback;                  // Their entry if none is.
        };
        run_tasks(Part{order_, sweep_.lambdas, infinity}, context_, [&](Part part, auto add) {
            if (part.nodes.empty() || part.lambdas.empty())
                return settle(part.nodes, part.fallback);
            const std::size_t middle = part.lambdas.size() / 2;
            const double lambda = part.lambdas[middle];
            const auto [inside, outside] = split_at(part.nodes, units_.lambda(lambda), 1);
            add({inside, part.lambdas.first(middle), lambda});
            add({outside, part.lambdas.subspan(middle + 1), part.fallback});
        });
    }

    /// A set of nodes is cut where all of it and none of it cost the same. Either some part of it
    /// costs less, or that is the one breakpoint of them all (Eisner and Severance 1976).
    void find_breakpoints() {
        const auto [always, others] = split_at_end(order_, -1);
        const auto [sometimes, never] = split_at_end(others, +1);
        settle(always, -infinity);
        settle(never, infinity);
        struct Part {
            Nodes nodes;
            double low, high;
        };
        run_tasks(Part{sometimes, -infinity, infinity}, context_, [&](Part part, auto add) {
            part.nodes = settle_loose(part.nodes, part.low, part.high);
            std::conditional_t<exact, Wide, long double> gain = 0, slope = 0;
            for (const Node node : part.nodes) {
                gain += gains_[node];
                slope += units_.slope(sweep_.slope, node);
            }
            if (slope == 0) return settle(part.nodes, part.high);  // A tie, within rounding.
            const double even = std::clamp(units_.lambda(-gain, slope), part.low, part.high);
            const auto divides = [&](double lambda, std::pair<Nodes, Nodes> sides) {
                if (sides.first.empty() || sides.second.empty()) return false;
                add({sides.first, part.low, lambda});
                add({sides.second, lambda, part.high});
                return true;
            };
            if constexpr (exact) {
                if (divides(even, split_at(part.nodes, -gain, Count(slope)))) return;
            } else {
                for (const double lambda : trials(part.nodes, even, slope)) {
                    const double within = std::clamp(in_range(lambda), part.low, part.high);
                    if (divides(within, split_at(part.nodes, units_.lambda(within), 1))) return;
                }
            }
            settle(part.nodes, even);
        });
    }

  private:
    /// Pins whatever a pin holds through infinite links. A large lambda would otherwise drive a
    /// flow through those nodes, in whose rounding their neighbours' own gains are lost.
    void spread_pins() {
        std::vector<Node> stack;
        for (const Node node : order_) {
            if (!std::isinf(problem_.source[node]) && !std::isinf(problem_.sink[node])) continue;
            pinned_[node] = true;
            stack.push_back(node);
        }
        const Count hard_link = units_.link(infinity);
        for (Index step = 0; !stack.empty(); ++step) {
            const Node node = stack.back();
            stack.pop_back();
            network_.for_each_arc(node, {0, std::ssize(order_)}, [&](const auto& arc) {
                const Count link = gains_[node] > 0 ? arc.outward : arc.inward;
                if (link < hard_link || pinned_[arc.head]) return false;
                pinned_[arc.head] = true;
                gains_[arc.head] = gains_[node];
                stack.push_back(Node(arc.head));
                return false;
            });
            if (step % 4096 == 0) context_.poll();
        }
    }

    /// A node that has lost all of its links has its own breakpoint. Returns the others.
    /// Rounding may put that outside of the range in which its neighbours are settled.
    Nodes settle_loose(Nodes nodes, double low, double high) {
        const auto settled = std::ranges::remove_if(nodes, [&](Node node) {
            if (node % 4096 == 0) context_.poll();
            const Wide slope = units_.slope(sweep_.slope, node);
            bool linked = false;
            network_.for_each_arc(node, {0, std::ssize(order_)}, [&](const auto& arc) {
                return linked = arc.outward + arc.inward > 0;
            });
            if (linked || slope == 0) return false;
            entries_[node] = std::clamp(units_.lambda(-gains_[node], slope), low, high);
            return true;
        });
        n_settled_ += settled.size();
        return nodes.first(nodes.size() - settled.size());
    }

    /// Where to try a cut in floating point. A node with a tiny share of the slope barely moves
    /// `even`, so rounding may put the rest on its side; a step either way tells them apart.
    std::vector<double> trials(Nodes nodes, double even, double total_slope) const {
        double size = 0;
        bool faint = false;
        for (const Node node : nodes) {
            const double slope = units_.slope(sweep_.slope, node);
            faint |= slope > 0 && slope < 0x1p-24 * total_slope;
            size += std::abs(gains_[node]);
        }
        if (!faint) return {even};
        const double step = units_.lambda(0x1p-46 * size, total_slope) + 0x1p-1000;
        return {even, in_range(even) - step, in_range(even) + step};
    }

    /// Cuts at the lambda `numerator / denominator`.
    std::pair<Nodes, Nodes> split_at(Nodes nodes, Wide numerator, Count denominator) {
        const Wide pin = units_.pin() * denominator;
        return split(nodes, denominator, [&](Node node) {
            const Wide slope = units_.slope(sweep_.slope, node);
            const Wide gain = gains_[node] * denominator + (slope > 0 ? numerator * slope : 0);
            return Count(std::clamp(gain, -pin, pin));
        });
    }

    /// Cuts at the lambda `sign * infinity`.
    std::pair<Nodes, Nodes> split_at_end(Nodes nodes, int sign) {
        const Wide pin = units_.pin();
        const Count soft_pin = sign * units_.soft_pin();
        return split(nodes, 1, [&](Node node) {
            if (!pinned_[node] && sweep_.slope[node] > 0) return soft_pin;
            return Count(std::clamp(gains_[node], -pin, pin));
        });
    }

    /// Returns the foreground and the background, with the links between them turned into gains.
    template <class Gain>
    std::pair<Nodes, Nodes> split(Nodes nodes, Count factor, const Gain& gain) {
        if (nodes.empty()) return {};
        parallel_for(std::ssize(nodes), 8192, context_, [&](Index begin, Index end) {
            for (const Node node : nodes.subspan(begin, end - begin)) {
                network_.refill(node, factor);
                flow_.excess(node) = gain(node);
            }
        });
        flow_.solve(nodes, context_);

        const auto in_foreground = [&](Index node) { return flow_.in_foreground(node); };
        const auto n_outside = std::ranges::stable_partition(nodes, in_foreground).size();
        const Nodes inside = nodes.first(nodes.size() - n_outside);
        for (const Node node : n_outside ? inside : Nodes()) {
            network_.for_each_arc(node, {0, std::ssize(order_)}, [&](const auto& arc) {
                if (arc.outward > 0 || arc.inward == 0 || in_foreground(arc.head)) return false;
                if (network_.leads_out(node, arc)) {
                    const Numbers& capacities = network_.links.capacities;
                    if (std::isinf(capacities[arc.entry])) refuse_to_cut(node, arc.head);
                    gains_[node] -= units_.link(capacities, arc.entry);
                    gains_[arc.head] += units_.link(capacities, arc.entry);
                }
                arc.set(0, 0);
                return false;
            });
            if (node % 4096 == 0) context_.poll();
        }
        return {inside, nodes.last(n_outside)};
    }

    void settle(Nodes nodes, double entry) {
        for (const Node node : nodes) entries_[node] = entry;
        context_.poll(static_cast<double>(n_settled_ += nodes.size()) / order_.size());
    }

    Network& network_;
    const Units<Count>& units_;
    const CutProblem& problem_;
    const Sweep& sweep_;
    const std::span<double> entries_;
    const Context& context_;
    MaxFlow<Network> flow_;
    std::vector<Node> order_;  // Each open problem is a stretch of this.
    std::vector<Wide> gains_;  // At lambda = 0, with the settled links.
    std::vector<bool> pinned_;
    std::atomic<std::size_t> n_settled_ = 0;
};

}  // namespace

void parametric_min_cut(const CutProblem& problem, const Sweep& sweep, std::span<double> entries,
                        const Context& context) {
    require(std::ssize(entries) == problem.size(), "expected one result per node");
    require(std::ranges::is_sorted(sweep.lambdas), "expected ascending lambdas");
    with_network(problem, &sweep, context, [&](auto& network) {
        Sweeper sweeper(network, problem, sweep, entries, context);
        sweep.lambdas.empty() ? sweeper.find_breakpoints() : sweeper.find_levels();
    });
    context.report(1.0);
}

}  // namespace pyncut
