// Residual networks: how much more each link can carry, in each direction.
//
// Both kinds offer the same loops. `for_each_arc(node, band, visit)` calls `visit(arc)` for the
// arcs of `node` that end in `band`, until one returns true. `resume_arcs` does the same, but may
// begin where it last stopped, so that a hub is not scanned afresh for each push. `for_each_link`
// visits the arcs that lead to later nodes, and thus meets each link once. `refill` undoes the flow
// on those links.
//
// A link that is zero both ways is gone: nothing writes to it, so threads may work on either side.
#pragma once

#include "flow/units.hpp"
#include "support/parallel.hpp"

namespace pyncut {

/// A range of node numbers.
struct Band {
    Index begin, end;
};

/// `fixed_width` is the number of offsets, to unroll the loops over them, or 0 for any number.
template <class Count_, Index fixed_width>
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
        links.capacities.visit([&](auto capacities) {
            parallel_for(links.n_entries, 32768, context, [&](Index begin, Index end) {
                for (Index entry = begin; entry < end; ++entry) {
                    const Count capacity = units.link(capacities(entry));
                    residuals_.data[entry] = {capacity, capacity};
                }
            });
        });
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_arc(Index node, Band band, const Visit& visit) {
        const Index width = fixed_width ? fixed_width : residuals_.n_cols;
#pragma GCC unroll 4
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
    [[gnu::always_inline]] void resume_arcs(Index node, Band band, const Visit& visit) {
        for_each_arc(node, band, visit);
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_link(Index node, Band band, const Visit& visit) {
        const Index width = fixed_width ? fixed_width : residuals_.n_cols;
#pragma GCC unroll 4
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

    Index degree(Index) const { return links.max_degree; }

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
        : links(links),
          units(units),
          slots_(links.first_arcs.back(), 1),
          resumes_(links.max_degree < hub_degree ? 0 : links.n_nodes) {
        links.capacities.visit([&](auto capacities) {
            parallel_for(links.n_nodes, 32768 * links.n_nodes / (links.n_entries + 1), context,
                         [&](Index begin, Index end) {
                             for (Index node = begin; node < end; ++node) fill(node, capacities);
                         });
        });
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each_arc(Index node, Band band, const Visit& visit) {
        scan(node, 0, degree(node), band, visit);
    }

    template <class Visit>
    [[gnu::always_inline]] void resume_arcs(Index node, Band band, const Visit& visit) {
        const Index n_arcs = degree(node);
        if (n_arcs < hub_degree) return for_each_arc(node, band, visit);
        Node& resume = resumes_[node];
        Index stop = scan(node, resume, n_arcs, band, visit);
        if (stop == n_arcs) stop = scan(node, 0, resume, band, visit);
        resume = static_cast<Node>(stop);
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

    Index degree(Index node) const { return links.first_arcs[node + 1] - links.first_arcs[node]; }

    bool leads_out(Index node, const Arc& arc) const { return arc.entry < links.starts[node + 1]; }

    const SparseLinks& links;
    const Units<Count> units;

  private:
    static constexpr Index hub_degree = 32;

    /// Returns the arc at which it stopped, or `end`.
    template <class Visit>
    [[gnu::always_inline]] Index scan(Index node, Index begin, Index end, Band band,
                                      const Visit& visit) {
        Slot* const slots = slots_.data + links.first_arcs[node];
        for (Index arc = begin; arc < end; ++arc) {
            Slot& slot = slots[arc];
            if (std::size_t(slot.head - band.begin) >= std::size_t(band.end - band.begin)) continue;
            const Index entry = links.starts[node] + arc;
            if (visit(Arc{slot.head, entry, slot.outward, slot.inward, slot, *this})) return arc;
        }
        return end;
    }

    void fill(Index node, auto capacities) {
        const Index start = links.starts[node], n_own = links.n_own(node);
        Slot* const slots = slots_.data + links.first_arcs[node];
        for (Node own = 0; own < n_own; ++own) {
            const Node head = links.heads[start + own], twin = links.twins[start + own];
            const Count out = head == node ? 0 : units.link(capacities(start + own));
            if (twin < links.n_own(head)) {
                slots[own] = {out, units.link(capacities(links.starts[head] + twin)), head, twin};
            } else {
                slots[own] = {out, 0, head, twin};
                slots_.data[links.first_arcs[head] + twin] = {0, out, Node(node), own};
            }
        }
    }

    Count capacity(Index node, Index arc) const {
        return arc < links.n_own(node) ? units.link(links.capacities, links.starts[node] + arc) : 0;
    }

    Matrix<Slot> slots_;
    std::vector<Node> resumes_;
};

/// Calls `use(network)` with the network that suits the problem's links and numbers.
template <class Use>
void with_network(const CutProblem& problem, const Sweep* sweep, const Context& context,
                  const Use& use) {
    const Scale scale = choose_scale(problem, sweep, context);
    const auto build = [&]<class Network>(std::type_identity<Network>, const auto& links) {
        Network network(links, Units<typename Network::Count>(scale), context);
        use(network);
    };
    const auto count_in = [&]<class Count>(Count) {
        const auto* grid = std::get_if<GridLinks>(&problem.links);
        if (!grid) {
            const auto& links = std::get<SparseLinks>(problem.links);
            return build(std::type_identity<SparseNetwork<Count>>(), links);
        }
        if constexpr (sizeof(Count) == 8) {
            const auto width = grid->offsets.size();
            if (width == 2) return build(std::type_identity<GridNetwork<Count, 2>>(), *grid);
            if (width == 3) return build(std::type_identity<GridNetwork<Count, 3>>(), *grid);
            if (width == 4) return build(std::type_identity<GridNetwork<Count, 4>>(), *grid);
        }
        build(std::type_identity<GridNetwork<Count, 0>>(), *grid);
    };
    if (scale.type == Scale::int64) return count_in(std::int64_t{});
    if (scale.type == Scale::int128) return count_in(Int128{});
    count_in(double{});
}

}  // namespace pyncut
