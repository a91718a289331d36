#include "spectral/aggregation.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "spectral/tall.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace pyncut {
namespace {

/// Of a node's strongest link, for it to depend on another.
constexpr double strong_share = 0.25;
/// Of a seed, in units of a node's spread: about 4 x 4 pixels a group.
constexpr float reach = 1.4f;
/// Exactly 2 for pairs on a path, and 4 for 2 x 2 blocks on a grid.
constexpr double give = 4.0;

/// Random vectors after a Jacobi step. Nodes that many paths join end up close in them, and
/// nodes on two sides of a bottleneck do not, however strong the link through it (Ron, Safro and
/// Brandt 2011, "algebraic distance").
class Probes {
  public:
    template <Product kind, class Real>
    static Probes make(const AnyGraph& graph, const Degrees& degrees,
                       std::span<const double> relaxation, const Context& context) {
        const Index n = std::ssize(relaxation);
        Matrix<Real> x(n, width), y(n, width);
        parallel_for(n, 1024, context, [&](Index begin, Index end) {
            for (Index i = begin * width; i < end * width; ++i) y.data[i] = random_signed(0, i);
        });
        parallel_for(n, run_length, context, [&](Index begin, Index end) {
            multiply<kind, Real>(graph, y, begin, x.rows(begin, end));
            for (Index i = begin; i < end; ++i) {
                const Real divisor = relaxation[i] > 0 ? Real(relaxation[i]) : 1;
                for (Index c = 0; c < width; ++c) x[i][c] = y[i][c] - x[i][c] / divisor;
                x[i][last] = std::inner_product(x[i], x[i] + last, x[i], Real{0});
            }
        });
        // With |x|^2 in the last column, one more product gives every node's
        // sum_j w_ij |x_i - x_j|^2 = 2 x_i . (L x)_i - (L |x|^2)_i.
        Probes probes{Matrix<float>(n, width)};
        parallel_for(n, run_length, context, [&](Index begin, Index end) {
            multiply<kind, Real>(graph, x, begin, y.rows(begin, end));
            for (Index i = begin; i < end; ++i) {
                const Real energy =
                    2 * std::inner_product(x[i], x[i] + last, y[i], Real{0}) - y[i][last];
                std::copy_n(x[i], last, probes.values_[i]);
                probes.values_[i][last] = energy > 0 ? float(energy / degrees.outward[i]) : 0.0f;
            }
        });
        return probes;
    }

    float squared_distance(Index a, Index b) const {
        float d[width];
        for (Index c = 0; c < width; ++c)
            d[c] = (values_[a][c] - values_[b][c]) * (values_[a][c] - values_[b][c]);
        return ((d[0] + d[4]) + (d[1] + d[5])) + ((d[2] + d[6]) + d[3]);
    }

    /// The weighted mean of `squared_distance` over a node's neighbours.
    float spread(Index node) const { return values_[node][last]; }

  private:
    static constexpr Index width = 8, last = width - 1;
    explicit Probes(Matrix<float> values) : values_(std::move(values)) {}
    Matrix<float> values_;
};

/// Whether a fair share of a node's links lead to `other` or to neighbours that the two have in
/// common. The probes cannot tell: two hubs look alike in them, even if their link is a bridge, and
/// a group across a bridge would hide a low mode.
template <class Weight>
bool leans_on(const SparseGraph<Weight>& graph, const Degrees& degrees, Index node, Index other) {
    const Node* all = graph.neighbours.data();
    const Node *theirs = all + graph.starts[other], *last = all + graph.starts[other + 1] - 1;
    double missing = degrees.outward[node] / 8;
    for (Index link = graph.starts[node]; link < graph.starts[node + 1] && missing > 0; ++link) {
        const Node next = all[link];
        if (theirs < last && *theirs < next && *++theirs < next)
            theirs = std::lower_bound(theirs, last, next);
        if (next == other) {
            missing -= std::max<Weight>(graph.weights[link], 0);
        } else if (next == *theirs && next != node) {
            missing -=
                std::max<Weight>(std::min(graph.weights[link], graph.weights[theirs - all]), 0);
        }
    }
    return missing <= 0;
}

/// Pixels that are near share their neighbours.
bool leans_on(const StencilGraph&, const Degrees&, Index, Index) { return true; }

template <class Graph>
Grouping aggregate_of(const Graph& graph, const Degrees& degrees, const Probes& probes,
                      CoarseningFor use, const Context& context) {
    const Index n = graph.size();
    constexpr Node unclaimed = -1;
    const auto is_strong = [&](Index node, double weight) {
        return weight >= strong_share * degrees.strongest[node];
    };
    // A node held mostly by its own self-link has a low mode of its own, which a group would lose.
    const auto may_join = [&](Index node) {
        return use == CoarseningFor::preconditioner ||
               degrees.outward[node] > 0.25 * degrees.total[node];
    };

    // Each node that is still unclaimed becomes a seed. It claims the neighbours that depend on it
    // and are about as near to it as to their average neighbour, and nearer than to earlier seeds.
    std::vector<Node> seed(n, unclaimed), count(n);
    std::vector<float> distance(n, std::numeric_limits<float>::infinity());
    std::vector<std::pair<Index, float>> claims;
    for (Index node = 0; node < n; ++node) {
        if (node % 1024 == 0) context.poll();
        if (seed[node] != unclaimed) continue;
        seed[node] = static_cast<Node>(node);
        distance[node] = -1;
        if (!may_join(node)) continue;
        claims.resize(std::max(std::ssize(claims), graph.max_links(node)));
        auto end = claims.begin();
        const auto consider = [&](Index other, double weight) {
            const float apart = probes.squared_distance(node, other);
            *end = {other, apart};
            end += (apart < distance[other]) & (apart <= reach * probes.spread(other)) &
                   (weight > 0) & is_strong(other, weight);
        };
        graph.for_each_link(node, consider, consider);
        for (const auto& [other, apart] : std::span(claims.begin(), end)) {
            if (may_join(other)) seed[other] = static_cast<Node>(node), distance[other] = apart;
        }
    }
    const auto may_pair = [&](Index node, Index other) {
        return use == CoarseningFor::preconditioner || other == node ||
               leans_on(graph, degrees, node, other);
    };
    parallel_for(n, node_grain(graph), context, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            if (!may_pair(node, seed[node])) seed[node] = static_cast<Node>(node);
        }
    });
    for (const Node each : seed) ++count[each];

    // A seed left alone joins its nearest strong neighbour, so a preconditioner's levels at least
    // halve.
    for (Index node = 0; node < n; ++node) {
        if (node % 1024 == 0) context.poll();
        if (count[node] != 1 || !may_join(node)) continue;
        Index nearest = node;
        float least = std::numeric_limits<float>::infinity();
        for_each_neighbour(graph, node, [&](Index other, double weight) {
            const float apart = probes.squared_distance(node, other);
            if (apart < least && is_strong(node, weight)) nearest = other, least = apart;
        });
        if (!may_pair(node, nearest) || (std::isinf(degrees.total[nearest]) && !may_join(nearest)))
            continue;
        --count[node];
        ++count[seed[node] = seed[nearest]];
    }

    Grouping result{std::move(seed)};
    for (Node& each : count) each = each > 0 ? static_cast<Node>(result.n_groups++) : unclaimed;
    for (Node& group : result.group) group = count[group];
    return result;
}

/// The links from one group to another, and how unevenly the first group's nodes carry them.
struct Interface {
    Node other;
    double weight = 0.0;
    double unevenness = 0.0;
};

/// Finds the interfaces of one group after another.
class InterfaceFinder {
  public:
    InterfaceFinder(std::span<const double> degrees, const Grouping& grouping)
        : degrees_(degrees), group_(grouping.group), slots_(grouping.n_groups, -1) {}

    /// Appends those of the group that has these members, in ascending order.
    template <class Graph>
    void append(const Graph& graph, std::span<const Node> members, std::vector<Interface>& found) {
        interfaces_.clear();
        double total_degree = 0.0;
        for (const Node node : members) {
            if (degrees_[node] > 0) add(gather(graph, node), degrees_[node]);
            total_degree += degrees_[node];
        }
        std::ranges::sort(interfaces_, {}, &Interface::other);
        for (Interface each : interfaces_) {
            slots_[each.other] = -1;
            if (each.other == group_[members[0]] || each.weight == 0) continue;
            each.unevenness =
                each.weight < 0
                    ? 0.0
                    : std::clamp(each.unevenness / each.weight - each.weight / total_degree, 0.0,
                                 2.0);
            found.push_back(each);
        }
    }

  private:
    struct Link {
        Node group, slot;
        double weight;
    };

    // Reading a row and adding it up are separate loops, and the sums run as four chains, because
    // a load must wait for earlier stores whose addresses are still being looked up.
    static constexpr Index n_chains = 4;

    template <class Graph>
    std::span<const Link> gather(const Graph& graph, Index node) {
        links_.resize(std::max(std::ssize(links_), graph.max_links(node) + n_chains));
        Link* end = links_.data();
        const auto read = [&end, group = group_.data(), slots = slots_.data()](Index other,
                                                                               double weight) {
            *end++ = {group[other], slots[group[other]], weight};
        };
        graph.for_each_link(node, read, read);
        while ((end - links_.data()) % n_chains != 0) read(node, 0.0);
        for (Link& link : std::span(links_.data(), end)) {
            if (link.slot >= 0) continue;
            if (slots_[link.group] < 0) {
                slots_[link.group] = static_cast<Node>(interfaces_.size());
                interfaces_.push_back({link.group});
            }
            link.slot = slots_[link.group];
        }
        return {links_.data(), end};
    }

    void add(std::span<const Link> links, double degree) {
        sums_.resize(std::max(sums_.size(), interfaces_.size()));
        for (Index first = 0; first < std::ssize(links); first += n_chains) {
            std::array<double, n_chains> updated;
            std::array<double*, n_chains> sums;
            for (Index c = 0; c < n_chains; ++c) {
                sums[c] = &sums_[links[first + c].slot][c];
                updated[c] = *sums[c] + links[first + c].weight;
            }
            for (Index c = 0; c < n_chains; ++c) *sums[c] = updated[c];
        }
        const auto flush = [&](Index slot) {
            const auto [a, b, c, d] = std::exchange(sums_[slot], {});
            const double weight = (a + b) + (c + d);
            interfaces_[slot].weight += weight;
            interfaces_[slot].unevenness += weight * (weight / degree);
        };
        if (interfaces_.size() < links.size()) {
            for (Index slot = 0; slot < std::ssize(interfaces_); ++slot) flush(slot);
        } else {
            for (const Link& link : links) flush(link.slot);
        }
    }

    std::span<const double> degrees_;
    const std::vector<Node>& group_;
    std::vector<Node> slots_;  // Each group's place in `interfaces_`, or -1.
    std::vector<Interface> interfaces_;
    std::vector<Link> links_;
    std::vector<std::array<double, n_chains>> sums_;  // Of one node; otherwise zeros.
};

template <class Graph>
OwnedGraph contract_of(const Graph& graph, std::span<const double> degrees,
                       const Grouping& grouping, Index n_rigid, const Context& context) {
    const Index n = grouping.n_groups, grain = std::max<Index>(64, ceil_div(n, 32));
    const Members members(grouping.group, n);
    OwnedGraph result{std::vector<Index>(n + 1), {}, {}};
    auto& starts = result.starts;
    std::vector<std::vector<Interface>> pieces(ceil_div(n, grain));
    parallel_for(n, grain, context, [&](Index begin, Index end) {
        InterfaceFinder finder(degrees, grouping);
        std::vector<Interface> piece;
        for (Index group = begin; group < end; ++group) {
            const Index before = std::ssize(piece);
            finder.append(graph, members[group], piece);
            if (group >= n - n_rigid) {
                for (Interface& each : std::span(piece).subspan(before)) each.unevenness = 0.0;
            }
            starts[group + 1] = std::ssize(piece) - before;
            context.poll();
        }
        pieces[begin / grain] = std::move(piece);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const auto interfaces = [&](Index group) {
        return std::span(pieces[group / grain])
            .subspan(starts[group] - starts[group / grain * grain],
                     starts[group + 1] - starts[group]);
    };

    // Summed weights (P'LP) treat a group as rigid, which overrates smooth vectors but not those
    // that jump at a weak contour, and so puts the modes in the wrong order. The unevenness is the
    // share of a jump's energy that one Jacobi step within the group relaxes; adding it as a
    // resistance in series removes most of that bias.
    result.neighbours.resize(starts[n]);
    result.weights.resize(starts[n]);
    parallel_for(n, 256, context, [&](Index begin, Index end) {
        for (Index group = begin; group < end; ++group) {
            Index link = starts[group];
            for (const Interface& there : interfaces(group)) {
                const auto theirs = interfaces(there.other);
                const auto back = std::ranges::lower_bound(theirs, group, {}, &Interface::other);
                // Signed links may cancel in one order of summing, and not quite in the other.
                const bool mutual = back != theirs.end() && back->other == group;
                result.neighbours[link] = there.other;
                result.weights[link++] =
                    !mutual ? 0.0
                            : std::midpoint(there.weight, back->weight) /
                                  (1 + give * (there.unevenness + back->unevenness));
            }
        }
    });
    return result;
}

}  // namespace

template <Product kind>
Grouping aggregate(const AnyGraph& graph, const Degrees& degrees, CoarseningFor use,
                   const Context& context) {
    const auto relaxation = jacobi_diagonal(degrees);
    const Probes probes = fits_float(relaxation)
                              ? Probes::make<kind, float>(graph, degrees, relaxation, context)
                              : Probes::make<kind, double>(graph, degrees, relaxation, context);
    return std::visit(
        [&](const auto& each) { return aggregate_of(each, degrees, probes, use, context); }, graph);
}

template Grouping aggregate<Product::laplacian>(const AnyGraph&, const Degrees&, CoarseningFor,
                                                const Context&);
template Grouping aggregate<Product::attraction>(const AnyGraph&, const Degrees&, CoarseningFor,
                                                 const Context&);

OwnedGraph contract(const AnyOverlay& graph, std::span<const double> sizes,
                    const Grouping& grouping, Index n_rigid, const Context& context) {
    return std::visit(
        [&](const auto& each) { return contract_of(each, sizes, grouping, n_rigid, context); },
        graph);
}

OwnedGraph contract(const AnyGraph& graph, const Degrees& degrees, const Grouping& grouping,
                    const Context& context) {
    return std::visit(
        [&](const auto& each) { return contract_of(each, degrees.outward, grouping, 0, context); },
        graph);
}

}  // namespace pyncut
