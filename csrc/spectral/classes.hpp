// The true objective of a partition, and the moves that lower it.
#pragma once

#include <cmath>
#include <numeric>
#include <utility>

#include "spectral/partition.hpp"
#include "support/parallel.hpp"

namespace pyncut {

/// What a guided cut adds to its graph.
struct Guidance {
    std::span<const double> ground, volumes;
    const Rules& rules;
    Members members;  // Of the units.

    /// Larger units stay where they are put: trying one costs a pass over its links.
    static constexpr std::size_t most_movable = 1024;
};

struct NoGuidance {};

/// Labels with the cut and volume of each class, kept up to date as nodes move. In a guided cut,
/// a class's cut also counts the ground of its nodes.
template <class Graph, class Guide>
class Classes {
    static constexpr bool guided = std::is_same_v<Guide, Guidance>;

  public:
    Classes(const Graph& graph, const Guide& guide, std::vector<Node> labels, Index n_classes,
            const Context& context)
        : graph_(graph),
          guide_(guide),
          context_(context),
          labels_(std::move(labels)),
          degrees_(graph.size()),
          restless_(graph.size()),
          classes_(n_classes),
          links_(n_classes) {
        tally(false);
    }

    /// Sweeps over the nodes on boundaries, and then over the neighbours of those that moved.
    void improve(int max_sweeps) {
        for (bool moved = true; moved && max_sweeps-- > 0;) {
            moved = false;
            for (Index node = 0; node < graph_.size(); ++node) {
                if (node % 256 == 0) context_.poll();
                if (!std::exchange(restless_[node], false)) continue;
                if constexpr (guided) {
                    moved |= try_guided_move(static_cast<Node>(node));
                } else {
                    moved |= try_move(node);
                }
            }
        }
    }

    double ncut() const {
        double sum = 0.0;
        for (const Class& each : classes_) sum += each.ratio();
        return sum;
    }

    Partition finish() {
        tally(true);  // Running sums lose a small cut that was once a large one.
        Partition result{std::move(labels_), ncut()};
        std::vector<Node> names(classes_.size(), -1);
        Node n_named = 0;
        for (Node& label : result.labels)
            label = names[label] < 0 ? names[label] = n_named++ : names[label];
        return result;
    }

  private:
    struct Class {
        double cut = 0.0, volume = 0.0, size = 0.0;

        double ratio() const { return volume > 0 ? cut / volume : 0.0; }
        /// The change of the ratio, in a form that stays accurate for a very light node.
        double change(double more_cut, double more_volume) const {
            return (more_cut - more_volume * ratio()) / (volume + more_volume);
        }
    };

    /// With `again`, it reads only the rows that may have a link to another class.
    void tally(bool again) {
        struct Sums {
            const Node* labels;
            Node own;
            double all = 0.0, cut = 0.0;
            void operator()(Index other, double weight) {
                all += weight;
                cut += weight * (labels[other] != own);
            }
        };
        touched_.resize(graph_.size());
        const auto totals = parallel_sum(
            graph_.size(), node_grain(graph_), 3 * std::ssize(classes_), context_,
            [&](Index begin, Index end, double* sums) {
                for (Index node = begin; node < end; ++node) {
                    Sums a{labels_.data(), labels_[node]}, b = a;
                    if (!again || touched_[node]) {
                        graph_.for_each_link(node, a, b);
                        degrees_[node] = a.all + b.all;
                        touched_[node] = a.cut + b.cut != 0;
                        if constexpr (guided) {
                            // A node may be better off in a class that it has no link to.
                            touched_[node] |= a.all + b.all < guide_.ground[node] || a.cut != 0 ||
                                              (in_unit(node) &&
                                               guide_.members[guide_.rules.unit[node]][0] == node);
                            degrees_[node] = guide_.volumes[node];
                        }
                        restless_[node] = touched_[node];
                    }
                    double* own = sums + 3 * labels_[node];
                    own[0] += a.cut + b.cut, own[1] += degrees_[node], own[2] += 1;
                    if constexpr (guided) own[0] += guide_.ground[node];
                }
            });
        for (Index k = 0; k < std::ssize(classes_); ++k)
            classes_[k] = {totals[3 * k], totals[3 * k + 1], totals[3 * k + 2]};
    }

    bool in_unit(Index node) const { return guide_.rules.unit[node] < guide_.rules.apart.size(); }

    /// Nodes that move together. `links_` holds their links to each class.
    struct Mover {
        std::span<const Node> nodes;
        double volume = 0.0, outward = 0.0, ground = 0.0;
    };

    bool try_move(Index node) {
        const auto single = static_cast<Node>(node);
        Mover mover{{&single, 1}, degrees_[node]};
        if (!may_leave(mover)) return false;
        nearby_.clear();
        for_each_neighbour(graph_, node, [&](Index other, double weight) {
            if (links_[labels_[other]] == 0) nearby_.push_back(labels_[other]);
            links_[labels_[other]] += weight;
            mover.outward += weight;
        });
        return move_to_best(mover);
    }

    bool try_guided_move(Node node) {
        const auto& [unit, apart] = guide_.rules;
        Mover mover{in_unit(node) ? guide_.members[unit[node]] : std::span(&node, 1)};
        if (mover.nodes.size() > Guidance::most_movable) return false;
        for (const Node each : mover.nodes) {
            mover.volume += degrees_[each], mover.ground += guide_.ground[each];
            restless_[each] = false;
        }
        if (!may_leave(mover)) return false;
        const Node own = labels_[node], own_unit = in_unit(node) ? unit[node] : -1;
        for (const Node each : mover.nodes) {
            double within = 0.0;  // Most links; summed in memory, each would wait for the last.
            const auto add = [&](Index other, double weight) {
                if (labels_[other] != own) {
                    links_[labels_[other]] += weight;
                } else if (other != each && (own_unit < 0 || unit[other] != own_unit)) {
                    within += weight;
                }
            };
            graph_.for_each_link(each, add, add);
            links_[own] += within;
        }
        mover.outward = std::accumulate(links_.begin(), links_.end(), 0.0);
        nearby_.resize(classes_.size());
        std::iota(nearby_.begin(), nearby_.end(), 0);
        if (own_unit >= 0) {
            for_each_neighbour(apart, own_unit, [&](Index other, double) {
                const Node barred = labels_[guide_.members[other][0]];
                nearby_[barred] = own, links_[barred] = 0.0;
            });
        }
        return move_to_best(mover);
    }

    /// A class whose other nodes weigh next to nothing has no volume to speak of without these.
    bool may_leave(const Mover& mover) const {
        const Class& own = classes_[labels_[mover.nodes[0]]];
        return own.size > mover.nodes.size() && own.volume - mover.volume >= 1e-9 * mover.volume;
    }

    /// Chooses among `nearby_`, and clears their `links_`.
    bool move_to_best(const Mover& mover) {
        const auto& [nodes, volume, outward, ground] = mover;
        const Node own = labels_[nodes[0]];
        const double left_cut = 2 * links_[own] - outward - ground;
        const double leaving = classes_[own].change(left_cut, -volume);
        Node best = own;
        double best_change = -1e-9 * volume / classes_[own].volume, joined_cut = 0.0;
        for (const Node label : nearby_) {
            const double more_cut = outward - 2 * std::exchange(links_[label], 0.0) + ground;
            const double change = leaving + classes_[label].change(more_cut, volume);
            if (label != own && change < best_change)
                best = label, best_change = change, joined_cut = more_cut;
        }
        if (best == own) return false;

        Class &from = classes_[own], &to = classes_[best];
        from.cut += left_cut, from.volume -= volume, from.size -= nodes.size();
        to.cut += joined_cut, to.volume += volume, to.size += nodes.size();
        for (const Node node : nodes) {
            labels_[node] = best, touched_[node] = true;
            for_each_signed_neighbour(graph_, node, [&](Index other, double) {
                touched_[other] = restless_[other] = true;
            });
        }
        return true;
    }

    const Graph& graph_;
    const Guide& guide_;
    const Context& context_;
    std::vector<Node> labels_;
    std::vector<double> degrees_;
    std::vector<char> restless_;  // Whether a node is worth trying.
    std::vector<char> touched_;   // Whether it was ever on a boundary.
    std::vector<Class> classes_;
    std::vector<double> links_;  // From the node being tried to each class; otherwise zeros.
    std::vector<Node> nearby_;
};

}  // namespace pyncut
