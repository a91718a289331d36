// Residual networks: how much more each link can carry, in each direction.
//
// Both kinds offer the same three loops. `for_each_arc(node, band, visit)` calls `visit(arc)` for
// the arcs of `node` that end in `band`, until one returns true. `for_each_link` does so for those
// that lead to later nodes, and thus meets each link once. `refill` undoes the flow on those links.
// A link that is zero both ways is gone: nothing writes to it, so threads may work on either side.
#pragma once

#include "flow/units.hpp"
#include "support/parallel.hpp"

namespace pyncut {

/// A range of node numbers.
struct Band {
    Index begin, end;
};

template <class Count_>
class GridNetwork {
    struct Link {
        Count_ forward, backward;
    };

  public:
    using Count = Count_;

    struct Arc {
        Index head;
        Index entry;
        Count& outward;
        Count& inward;

        void set(Count out, Count in) const { outward = out, inward = in; }
    };

    GridNetwork(const GridLinks& links, const Units<Count>& units, const Context& context)
        : links(links), units(units), residuals_(links.n_nodes, std::ssize(links.offsets)) {
        parallel_for(links.n_entries, 32768, context, [&, units](Index begin, Index end) {
            const Numbers capacities = links.capacities;
            for (Index entry = begin; entry < end; ++entry) {
                const Count capacity = units.link(capacities, entry);
                residuals_.data[entry] = {capacity, capacity};
            }
        });
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_arc(Index node, Band band, const Visit& visit) {
        const Index width = residuals_.n_cols;
        for (Index k = 0; k < width; ++k) {
            const Index offset = links.offsets[k], entry = node * width + k;
            if (node + offset < band.end && visit(onward(node + offset, entry))) return;
            if (node - offset < band.begin) continue;
            Link& link = residuals_.data[entry - offset * width];
            if (visit(Arc{node - offset, entry - offset * width, link.backward, link.forward})) {
                return;
            }
        }
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_link(Index node, Band band, const Visit& visit) {
        const Index width = residuals_.n_cols;
        for (Index k = 0; k < width; ++k) {
            const Index head = node + links.offsets[k];
            if (head < band.end) visit(onward(head, node * width + k));
        }
    }

    void refill(Index node, Count factor) {
        for_each_link(node, {0, links.n_nodes}, [&](const Arc& arc) {
            if (arc.outward + arc.inward == 0) return;
            const Count capacity = units.link(links.capacities, arc.entry) * factor;
            arc.set(capacity, capacity);
        });
    }

    /// Whether the graph has an entry for this direction of the arc.
    bool leads_out(Index, const Arc&) const { return true; }

    const GridLinks& links;
    const Units<Count> units;

  private:
    Arc onward(Index head, Index entry) {
        return {head, entry, residuals_.data[entry].forward, residuals_.data[entry].backward};
    }

    Matrix<Link> residuals_;
};

/// Each arc holds both directions, so that a scan reads one row; only a push visits the twin.
template <class Count_>
class SparseNetwork {
    struct Slot {
        Count_ outward, inward;
        Node head, twin;
    };

  public:
    using Count = Count_;

    struct Arc {
        Index head;
        Index entry;  // Past the tail's own entries if the link only leads the other way.
        Count outward, inward;
        Slot& slot;
        SparseNetwork& network;

        void set(Count out, Count in) const {
            Slot& twin = network.slots_.data[network.links.first_arcs[head] + slot.twin];
            slot.outward = twin.inward = out;
            slot.inward = twin.outward = in;
        }
    };

    SparseNetwork(const SparseLinks& links, const Units<Count>& units, const Context& context)
        : links(links), units(units), slots_(links.first_arcs.back(), 1) {
        parallel_for(links.n_nodes, 1024, context, [&](Index begin, Index end) {
            for (Index node = begin; node < end; ++node) {
                links.for_each_entry(node, [&](Index head, Index entry) {
                    const auto own = static_cast<Node>(entry - links.starts[node]);
                    const Node twin = links.twins[entry];
                    const Count out = head == node ? 0 : capacity(node, own);
                    const Count in = capacity(head, twin);
                    slots_.data[links.first_arcs[node] + own] = {out, in, Node(head), twin};
                    if (twin < links.n_own(head)) return;
                    slots_.data[links.first_arcs[head] + twin] = {in, out, Node(node), own};
                });
            }
        });
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_arc(Index node, Band band, const Visit& visit) {
        const Index first = links.first_arcs[node], last = links.first_arcs[node + 1];
        for (Index index = first; index < last; ++index) {
            Slot& slot = slots_.data[index];
            if (std::size_t(slot.head - band.begin) >= std::size_t(band.end - band.begin)) continue;
            const Index entry = links.starts[node] + index - first;
            if (visit(Arc{slot.head, entry, slot.outward, slot.inward, slot, *this})) return;
        }
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_link(Index node, Band band, const Visit& visit) {
        for_each_arc(node, {node + 1, band.end}, [&](const Arc& arc) { return visit(arc), false; });
    }

    void refill(Index node, Count factor) {
        for_each_link(node, {0, links.n_nodes}, [&](const Arc& arc) {
            if (arc.outward + arc.inward == 0) return;
            arc.set(capacity(node, arc.entry - links.starts[node]) * factor,
                    capacity(arc.head, arc.slot.twin) * factor);
        });
    }

    bool leads_out(Index node, const Arc& arc) const { return arc.entry < links.starts[node + 1]; }

    const SparseLinks& links;
    const Units<Count> units;

  private:
    Count capacity(Index node, Index arc) const {
        return arc < links.n_own(node) ? units.link(links.capacities, links.starts[node] + arc) : 0;
    }

    Matrix<Slot> slots_;
};

/// Calls `use(network)` with the network that suits the problem's links and numbers.
template <class Use>
void with_network(const CutProblem& problem, const Sweep* sweep, const Context& context,
                  const Use& use) {
    const Scale scale = choose_scale(problem, sweep, context);
    const auto count_in = [&]<class Count>(Count) {
        if (const auto* grid = std::get_if<GridLinks>(&problem.links)) {
            GridNetwork<Count> network(*grid, Units<Count>(scale), context);
            return use(network);
        }
        SparseNetwork<Count> network(std::get<SparseLinks>(problem.links), Units<Count>(scale),
                                     context);
        use(network);
    };
    if (scale.type == Scale::int64) return count_in(std::int64_t{});
    if (scale.type == Scale::int128) return count_in(Int128{});
    count_in(double{});
}

}  // namespace pyncut
