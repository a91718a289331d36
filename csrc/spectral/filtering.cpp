#include "spectral/filtering.hpp"

#include "spectral/convergence.hpp"
#include "spectral/filter.hpp"
#include "spectral/lanczos.hpp"
#include "support/random.hpp"

namespace pyncut {
namespace {

/// The logarithm of the most that a round lifts one mode over another. Beyond it, the spare
/// vectors would drown in float.
constexpr double most_gain = 8.0;
/// With a block that ends below this, coarse levels are quicker.
constexpr double least_edge = 0.02;
/// A block that ends below this multiple of the last wanted value lies in the spectrum's bulk,
/// where only a Krylov space tells the modes apart soon.
constexpr double least_ratio = 1.15;
constexpr int max_rounds = 16;
constexpr Index max_products = 400;

/// Whether the ball around `centre` grows by half at each step until it holds `size` nodes. In d
/// dimensions it does so only up to a radius of about 2.4 d.
template <class Graph>
bool ball_expands(const Graph& graph, Node centre, Index size) {
    std::vector<bool> seen(graph.size());
    std::vector<Node> ball{centre};
    seen[centre] = true;
    for (Index next = 0, rim = 1; std::ssize(ball) < size; ++next) {
        if (next == rim) {
            if (2 * std::ssize(ball) < 3 * rim) return false;
            rim = std::ssize(ball);
        }
        double strongest = 0.0;
        for_each_neighbour(graph, ball[next],
                           [&](Index, double weight) { strongest = std::max(strongest, weight); });
        for_each_neighbour(graph, ball[next], [&](Index other, double weight) {
            if (weight < 0.1 * strongest || seen[other]) return;
            seen[other] = true;
            ball.push_back(static_cast<Node>(other));
        });
    }
    return true;
}

/// Spare values settle later here than in Lanczos, so the last may yet fall by its residual.
double error_of(const Eigenpairs<float>& pairs, Index i) {
    return error_from_gap(pairs, i, pairs.values.back() - pairs.residuals.back());
}

/// The degree that should finish the job, with some room, unless that gains too much.
Filter next_filter(const Eigenpairs<float>& pairs, const Target& target, double high, bool blind) {
    const double last = pairs.values[target.n_wanted - 1];
    Filter filter{std::min(std::max(pairs.values.back(), 1.2 * last), 0.9 * high), high, 1};
    const double most = most_gain / filter.growth(0);
    double needed = blind ? most : 2;
    for (Index i = 0; i < target.n_wanted; ++i) {
        const double excess =
            std::max(pairs.residuals[i] / target.tolerance,
                     std::sqrt(error_of(pairs, i) / (target.tolerance * pairs.values[i])));
        const double growth = filter.growth(std::min(pairs.values[i], 0.9 * filter.low));
        needed = std::max(needed, std::log(6 * excess) / growth);
    }
    filter.degree = static_cast<Index>(std::ceil(std::min(needed, most)));
    return filter;
}

}  // namespace

bool expands(const AnyGraph& graph, Index width) {
    if (std::holds_alternative<StencilGraph>(graph)) return false;
    const auto vote = [&](const auto& each) {
        int lead = 0;  // The best of five, since a centre may lie on a twig or an island.
        for (int draw = 0; draw < 5 && std::abs(lead) <= 5 - draw; ++draw) {
            const auto centre = static_cast<Node>(random_bits(0, draw) % each.size());
            lead += ball_expands(each, centre, each.size() / width) ? 1 : -1;
        }
        return lead > 0;
    };
    return std::visit(vote, graph);
}

Eigenpairs<float> filtered_iteration(const Problem& problem, const Target& target,
                                     const Context& context) {
    const Index n = problem.size(), width = block_width(target.n_wanted);
    const double high = problem.upper_bound();
    const Subspace<float> subspace(problem, context);
    Eigenpairs<float> pairs{Block<float>(n, width), {}, {}, 1};
    Block<float> filtered(n, width);
    subspace.randomize(pairs.vectors.x, target.seed);
    subspace.multiply(pairs.vectors);

    Target brief = target;
    brief.max_products = std::min(max_products, target.max_products / 2);
    Convergence<float> convergence(problem, target, 1, 3, context);
    const auto error = [&](Index i) { return error_of(pairs, i); };
    Filter filter{0.3 * high, high, 7};  // The bulk of a sparse graph's values begins about there.
    for (int round = 0; round < max_rounds; ++round) {
        if (pairs.n_products + filter.degree > brief.max_products) break;
        filter.apply(problem, pairs.vectors, filtered, context);
        problem.project(filtered.x, context);
        pairs.values = subspace.extract({&filtered}, filtered);
        std::swap(pairs.vectors, filtered);
        pairs.n_products += filter.degree;
        if (!std::isfinite(pairs.values.back()) || pairs.values.back() < least_edge) break;
        if (round > 0 && pairs.values.back() < least_ratio * pairs.values[target.n_wanted - 1]) {
            filtered = {};
            return lanczos<float>(problem, brief, context, std::move(pairs));
        }
        subspace.measure(pairs);
        if (convergence.ends(pairs, error)) break;
        filter = next_filter(pairs, target, high, round == 0);
    }
    return pairs;
}

}  // namespace pyncut
