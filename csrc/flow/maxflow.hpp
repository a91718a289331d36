// The flow solver: push-relabel (Goldberg and Tarjan 1988), kept to where the cut is undecided.
//
// A node has a surplus or a deficit, at first its gain from being in the foreground. Flow is moved
// until no surplus can reach a deficit. What the surpluses then reach is the smallest foreground
// of least cost. Deficits are the ones that move, by pulling: the search that measures their
// distances starts from the surpluses, so that its last run is also the answer.
#pragma once

#include <limits>

#include "flow/network.hpp"

namespace pyncut {

template <class Network>
class MaxFlow {
  public:
    using Count = typename Network::Count;

    explicit MaxFlow(Network& network)
        : network_(network), excess_(network.links.n_nodes, 1), labels_(network.links.n_nodes, 1) {}

    Count& excess(Index node) { return excess_.data[node]; }
    bool in_foreground(Index node) const { return labels_.data[node] != far; }

    /// Solves for `nodes`, which ascend, and from which no link leads to others. Threads may solve
    /// separate sets at once.
    void solve(std::span<const Node> nodes, const Context& context) {
        // Bands are solved apart first, in parallel and in cache; little is then left to do. They
        // do not depend on the number of threads, so neither does the rounding.
        const Index n = std::ssize(nodes);
        const Index n_bands = n / std::max<Index>(32768, 16 * network_.links.reach);
        if (n_bands < 2) {
            Run(*this, nodes, context).level().finish();
            return;
        }
        parallel_for(n, ceil_div(n, n_bands & ~Index{1}), context, [&](Index begin, Index end) {
            Run(*this, nodes.subspan(begin, end - begin), context).level().finish();
        });
        Run(*this, nodes, context).finish();
    }

  private:
    using Arc = typename Network::Arc;

    // A label is a lower bound on a node's distance from the surpluses. Those are `inner` if they
    // lead only to other surpluses, and else on the `front`, where each search starts.
    static constexpr Node inner = 0, front = 1, far = std::numeric_limits<Node>::max();

    class Run {
      public:
        Run(MaxFlow& flow, std::span<const Node> nodes, const Context& context)
            : network_(flow.network_),
              excess_(flow.excess_.data),
              labels_(flow.labels_.data),
              nodes_(nodes),
              band_{nodes.front(), nodes.back() + 1},
              context_(context),
              reached_(std::ssize(nodes) + 1, 1) {}

        /// Evens out the excess across each link in turn, twice. Most small pockets of the opposite
        /// sign vanish, which would each draw flow from all around them.
        Run& level() {
            Count* const excess = excess_;
            for (int pass = 0; pass < 4; ++pass) {
                // Every other node, so that one's result is not awaited by the next.
                for (Index i = pass % 2; i < std::ssize(nodes_); i += 2) {
                    const Index node = nodes_[i];
                    Count own = excess[node];
                    network_.for_each_link(node, band_, [&](const Arc& arc) {
                        const Count out = arc.outward, in = arc.inward;
                        if (out + in == 0) return;
                        const Count other = excess[arc.head];
                        const Count flow = std::min(std::max((own - other) / 2, -in), out);
                        arc.set(out - flow, in + flow);
                        own -= flow;
                        excess[arc.head] = other + flow;
                    });
                    excess[node] = own;
                    tick();
                }
            }
            return *this;
        }

        /// One deficit is slow to collect many scattered surpluses, while they would reach it in
        /// one wave. So when pulling drags on, the two take turns, each time for twice as long.
        void finish() {
            for (Index n_rounds = 48; !drain(n_rounds); n_rounds *= 2) {
                mirror();
                drain(n_rounds);
                mirror();
            }
        }

      private:
        /// Swaps the parts of foreground and background.
        void mirror() {
            for (const Node node : nodes_) {
                excess_[node] = -excess_[node];
                network_.for_each_link(node, band_, [](const Arc& arc) {
                    if (arc.outward != arc.inward) arc.set(arc.inward, arc.outward);
                });
                tick();
            }
        }

        /// Returns whether the flow was complete within that many searches.
        bool drain(Index n_rounds) {
            n_front_ = 0;
            for (const Node node : nodes_) {
                const bool surplus = excess_[node] > 0;
                labels_[node] = surplus ? front : far;
                reached_.data[n_front_] = node;
                n_front_ += surplus;
            }
            // The nearest deficits mostly use up what can flow, and the rest never need a visit.
            for (Index quota = 0; n_rounds-- > 0; quota = std::min(2 * quota, std::ssize(nodes_))) {
                const Index n_reached = search(quota);
                if (n_deficits_ == 0) return true;
                pull(n_reached);
                retreat(n_reached);
            }
            return false;
        }

        void tick() {
            if (++n_steps_ % 1024 == 0) context_.poll();
        }

        /// Labels nodes breadth first, until `quota` deficits are found. Returns how many it
        /// reached.
        Index search(Index& quota) {
            Node* const labels = labels_;
            Node* const queue = reached_.data;
            const auto open = [](const Arc& arc, Index node) {
                return arc.outward > 0 ? arc.head : node;  // A closed arc leads back home.
            };
            Index n_reached = 0;
            for (Index i = 0; i < n_front_; ++i) {
                const Node node = queue[i];
                bool leads_out = false;
                network_.for_each_arc(node, band_, [&](const Arc& arc) {
                    leads_out |= labels[open(arc, node)] == far;
                    return false;
                });
                labels[node] = leads_out ? front : inner;
                queue[n_reached] = node;
                n_reached += leads_out;
                tick();
            }
            n_front_ = n_reached;
            quota = std::max<Index>(quota, n_front_ / 2 + 64);

            n_searched_ = n_deficits_ = 0;
            Index i = 0;
            for (; i < n_reached && n_deficits_ < quota; ++i) {
                const Node node = queue[i], next = labels[node] + 1;
                n_searched_ += network_.degree(node);
                n_deficits_ += excess_[node] < 0;
                network_.for_each_arc(node, band_, [&](const Arc& arc) {  // Free of branches.
                    const Index head = open(arc, node);
                    const Node label = labels[head];
                    labels[head] = std::min(label, next);
                    queue[n_reached] = static_cast<Node>(head);
                    n_reached += label == far;
                    return false;
                });
                tick();
            }
            horizon_ = i < n_reached ? labels[queue[n_reached - 1]] + 1 : Node(nodes_.size() + 1);
            return n_reached;
        }

        /// Discharges the deficits in turn, until the labels are stale enough for a new search.
        void pull(Index n_reached) {
            // First one wave from the far end, in which each deficit gathers those on its way.
            for (Index i = n_reached - 1; i >= n_front_; --i) discharge(reached_.data[i]);
            // Pushes count too: along stale labels, they can go a long way for nothing.
            for (Index budget = 6 * n_searched_ + 2048; budget > 0 && !next_.empty();) {
                active_.swap(next_);
                next_.clear();
                for (const Node node : active_) {
                    budget -= (8 * discharge(node) + 1) * network_.degree(node);
                }
            }
            next_.clear();
        }

        /// Passes the node's deficit to nearer nodes. Returns how often it had to be relabelled.
        Index discharge(Index node) {
            Count need = -excess_[node];
            Node label = labels_[node];
            if (need <= 0 || label == far) return 0;
            Index n_relabels = 0;
            while (true) {
                Node nearest = far;
                network_.resume_arcs(node, band_, [&](const Arc& arc) {
                    if (!(arc.inward > 0)) return false;
                    if (labels_[arc.head] >= label) {
                        nearest = std::min(nearest, labels_[arc.head]);
                        return false;
                    }
                    const Count flow = std::min(need, arc.inward), held = excess_[arc.head];
                    arc.set(arc.outward + flow, arc.inward - flow);
                    excess_[arc.head] = held - flow;
                    if (held >= 0 && held < flow) next_.push_back(Node(arc.head));
                    if (held > 0 && held <= flow) spent_.push_back(Node(arc.head));
                    need -= flow;
                    return need == 0;
                });
                tick();
                if (need == 0) break;
                ++n_relabels;
                label = nearest < horizon_ ? nearest + 1 : far;
                if (label == far) break;
            }
            excess_[node] = -need;
            labels_[node] = label;
            return n_relabels;
        }

        /// Clears the search's labels, and moves the front back past the spent surpluses.
        void retreat(Index n_reached) {
            Node* const queue = reached_.data;
            for (Index i = n_front_; i < n_reached; ++i) labels_[queue[i]] = far;
            for (const Node node : spent_) labels_[node] = far;
            const auto is_spent = [&](Node node) { return labels_[node] == far; };
            n_front_ = std::remove_if(queue, queue + n_front_, is_spent) - queue;
            for (const Node node : spent_) {
                network_.for_each_arc(node, band_, [&](const Arc& arc) {
                    if (arc.inward > 0 && labels_[arc.head] == inner) {
                        labels_[arc.head] = front;
                        queue[n_front_++] = static_cast<Node>(arc.head);
                    }
                    return false;
                });
                tick();
            }
            spent_.clear();
        }

        Network& network_;
        Count* const excess_;
        Node* const labels_;
        const std::span<const Node> nodes_;
        const Band band_;
        const Context& context_;
        Matrix<Node> reached_;  // The front, and then the rest of the last search.
        Index n_front_ = 0;
        Index n_searched_ = 0, n_deficits_ = 0;  // The last search's arcs and finds.
        Node horizon_ = 0;  // The largest label that the last search can vouch for.
        std::vector<Node> active_, next_, spent_;
        std::size_t n_steps_ = 0;
    };

    Network& network_;
    Matrix<Count> excess_;
    Matrix<Node> labels_;
};

}  // namespace pyncut
