#include "spectral/guided.hpp"

#include <map>

#include "spectral/aggregation.hpp"
#include "support/disjoint_sets.hpp"

namespace pyncut {
namespace {

/// Renumbers the groups that have nodes, in their order.
void close_gaps(Grouping& grouping) {
    std::vector<Node> names(grouping.n_groups + 1);
    for (const Node group : grouping.group) names[group + 1] = 1;
    std::partial_sum(names.begin(), names.end(), names.begin());
    for (Node& group : grouping.group) group = names[group];
    grouping.n_groups = names.back();
}

/// Gives each further node, up to `n`, a group of its own.
void extend(Grouping& grouping, Index n) {
    while (std::ssize(grouping.group) < n)
        grouping.group.push_back(static_cast<Node>(grouping.n_groups++));
}

/// Calls `join` on the groups that carry most of each two averages that must be equal.
template <class Join>
void join_averages(const Equalities& equalities, std::span<const Node> group, const Join& join) {
    std::vector<double> shares(equalities.sets.empty() ? 0 : std::ranges::max(group) + 1);
    for (Index row = 0, previous = -1; row < std::ssize(equalities.sets); ++row) {
        Index heaviest = -1;
        const auto add = [&](Index node, double weight) {
            shares[group[node]] += weight;
            if (heaviest < 0 || shares[group[node]] > shares[heaviest]) heaviest = group[node];
        };
        const auto clear = [&](Index node, double) { shares[group[node]] = 0.0; };
        equalities.averages.for_each_link(row, add, add);
        equalities.averages.for_each_link(row, clear, clear);
        if (row > 0 && equalities.sets[row] == equalities.sets[row - 1]) join(previous, heaviest);
        previous = heaviest;
    }
}

}  // namespace

GuidedLaplacian::GuidedLaplacian(const AnyGraph& base, const SparseGraph<double>& extra,
                                 std::span<const double> regularization, const Context& context)
    : base_(base),
      extra_(extra),
      ground_(regularization.begin(), regularization.end()),
      volumes_(extra.size()) {
    const auto of_base = signed_degrees(base_, context);
    const auto of_extra =
        extra_.n_links() ? signed_degrees(extra_, context) : std::vector<SignedDegree>{};
    for (Index i = 0; i < extra_.size(); ++i) volumes_[i] = 2 * regularization[i];
    for (const auto* part : {&of_base, &of_extra}) {
        for (Index i = 0; i < std::ssize(*part); ++i) {
            const SignedDegree& degree = (*part)[i];
            ground_[i] += degree.repulsion + std::max(-degree.own, 0.0);
            volumes_[i] += degree.attraction + degree.repulsion + std::abs(degree.own);
        }
    }
    mass_ = volumes_;
    std::ranges::replace(mass_, 0.0, 1.0);
    require(std::reduce(mass_.begin(), mass_.end()) < 1e300,
            "the graph's weights are too large to add up; scale them down");
    survey(of_base, of_extra);
}

GuidedLaplacian::GuidedLaplacian(OwnedGraph graph, std::vector<double> ground,
                                 std::vector<double> mass, const Context& context)
    : storage_(std::move(graph)),
      no_links_(mass.size() + 1),
      base_(storage_.view()),
      extra_{no_links_, {}, {}},
      ground_(std::move(ground)),
      mass_(std::move(mass)) {
    survey(signed_degrees(base_, context), {});
    constrain({}, context);
}

void GuidedLaplacian::survey(const std::vector<SignedDegree>& of_base,
                             const std::vector<SignedDegree>& of_extra) {
    const std::vector<double> zeros(of_base.size());
    attraction_ = {zeros, zeros, zeros};
    relaxation_.resize(size()), sizes_.resize(size());
    for (Index i = 0; i < size(); ++i) {
        const SignedDegree own = i < std::ssize(of_base) ? of_base[i] : SignedDegree{};
        const SignedDegree more = of_extra.empty() ? SignedDegree{} : of_extra[i];
        const double pull = own.attraction + more.attraction, push = own.repulsion + more.repulsion;
        const double diagonal = pull + std::max(ground_[i] - push, 0.0);
        sizes_[i] = pull + push;
        relaxation_[i] = diagonal + push / 2 + std::max(own.strongest, more.strongest);
        lower_bound_ = std::min(lower_bound_, (ground_[i] - 2 * push) / mass_[i]);
        least_quotient_ = std::min(least_quotient_, diagonal / mass_[i]);
        upper_bound_ = std::max(upper_bound_, 2 * (pull + ground_[i]) / mass_[i]);
        repels_ |= own.repulsion > 0;
        if (i >= std::ssize(of_base)) continue;

        // A few links that repel about as strongly as the others attract make a low mode, which a
        // group would lose. Many weak ones act on the group as a whole.
        const double norm = std::sqrt(push) * std::sqrt(std::max(own.harshest, more.harshest));
        const bool is_rare = more.repulsion > 0 && 20 * extra_.n_links() < size();
        attraction_.total[i] = is_rare || norm > 0.15 * pull ? HUGE_VAL : mass_[i] - ground_[i];
        attraction_.outward[i] = own.attraction, attraction_.strongest[i] = own.strongest;
    }
}

void GuidedLaplacian::constrain(const Equalities& equalities, const Context& context) {
    equalities_ = equalities;
    if (!equalities.empty()) projector_.emplace(equalities, mass_, context);
    if (std::ranges::min(ground_) == 0) null_space_ = NullSpace(free_components(context), mass_);
}

/// The components that links and equalities join, less those with any ground.
Grouping GuidedLaplacian::free_components(const Context& context) const {
    Grouping parts = connected_components(base_, context);
    extend(parts, size());
    auto& group = parts.group;
    DisjointSets sets(parts.n_groups + equalities_.n_ties);
    for (Index i = 0; i < size(); ++i) {
        for_each_neighbour(extra_, i,
                           [&](Index other, double) { sets.join(group[i], group[other]); });
        if (equalities_.n_ties > 0 && equalities_.ties[i] >= 0)
            sets.join(group[i], parts.n_groups + equalities_.ties[i]);
    }
    join_averages(equalities_, group, [&](Index a, Index b) { sets.join(a, b); });

    std::vector<char> grounded(parts.n_groups);
    for (Index i = 0; i < size(); ++i) grounded[group[i] = sets.find(group[i])] |= ground_[i] > 0;
    for (Node& each : group) each = grounded[each] ? static_cast<Node>(parts.n_groups) : each;
    ++parts.n_groups;
    close_gaps(parts);
    parts.n_groups -= std::ranges::max(grounded);
    return parts;
}

template <class Real>
void GuidedLaplacian::apply(MatrixView<const Real> x, Index first, MatrixView<Real> y) const {
    const Index n_base = std::clamp<Index>(std::ssize(attraction_.total) - first, 0, y.n_rows);
    pyncut::multiply<Product::laplacian>(base_, x, first, y.rows(0, n_base));
    std::ranges::fill(y.rows(n_base, y.n_rows).flat(), Real{0});
    if (extra_.starts[first] < extra_.starts[first + y.n_rows]) {
        const Matrix<Real> more(y.n_rows, y.n_cols);
        pyncut::multiply<Product::laplacian, Real>(extra_, x, first, more);
        for (Index i = 0; i < y.size(); ++i) y.data[i] += more.data[i];
    }
    for (Index row = 0; row < y.n_rows; ++row) {
        const auto ground = Real(ground_[first + row]);
        if (ground == 0) continue;
        Real* __restrict out = y[row];
        for (Index c = 0; c < y.n_cols; ++c) out[c] += ground * x[first + row][c];
    }
}

void GuidedLaplacian::multiply(MatrixView<const float> x, Index first, MatrixView<float> y) const {
    apply(x, first, y);
}

void GuidedLaplacian::multiply(MatrixView<const double> x, Index first,
                               MatrixView<double> y) const {
    apply(x, first, y);
}

Index GuidedLaplacian::n_constraints() const {
    return null_space_.size() + (projector_ ? projector_->rank() : 0);
}

void GuidedLaplacian::project(MatrixView<float> x, const Context& context) const {
    if (projector_) projector_->project(x, context);
    null_space_.remove(x, context);
}

void GuidedLaplacian::project(MatrixView<double> x, const Context& context) const {
    if (projector_) projector_->project(x, context);
    null_space_.remove(x, context);
}

/// Builds the equalities into the groups, so that no coarser level needs a projector. Each tied set
/// becomes one of the last groups. Equal averages join the groups that carry most of them, which
/// is about as stiff.
void GuidedLaplacian::merge_equals(const Equalities& equalities, Grouping& grouping) const {
    const Index n_loose = grouping.n_groups;
    for (Index i = 0; i < std::ssize(equalities.ties); ++i) {
        if (equalities.ties[i] >= 0)
            grouping.group[i] = static_cast<Node>(n_loose + equalities.ties[i]);
    }
    grouping.n_groups += equalities.n_ties;
    // Counted from the end, so that a union takes the name of its tied set, if it has one.
    const Index last = grouping.n_groups - 1;
    DisjointSets sets(grouping.n_groups);
    join_averages(equalities, grouping.group, [&](Index a, Index b) {
        if (std::max(sets.find(last - a), sets.find(last - b)) >= equalities.n_ties)
            sets.join(last - a, last - b);
    });
    for (Node& group : grouping.group) group = static_cast<Node>(last - sets.find(last - group));
    close_gaps(grouping);
}

void GuidedLaplacian::inherit_averages(const Equalities& finer, std::span<const Node> group,
                                       const Context& context) {
    averages_.starts = {0};
    for (Index row = 0; row < finer.averages.size(); ++row) {
        std::map<Node, double> shares;
        const auto add = [&](Index node, double weight) { shares[group[node]] += weight; };
        finer.averages.for_each_link(row, add, add);
        for (const auto& [node, share] : shares)
            averages_.neighbours.push_back(node), averages_.weights.push_back(share);
        averages_.starts.push_back(std::ssize(averages_.weights));
    }
    constrain({{}, 0, averages_.view(), finer.sets}, context);
}

std::optional<Coarsening> GuidedLaplacian::coarsen(CoarseningFor use,
                                                   const Context& context) const {
    Grouping grouping = repels_ ? aggregate<Product::attraction>(base_, attraction_, use, context)
                                : aggregate<Product::laplacian>(base_, attraction_, use, context);
    extend(grouping, size());
    // A patch averages over many groups, which no merge imitates well. Having a node of its own,
    // its constraint stays independent of the others, so the first coarse problem can keep it
    // exactly.
    const bool has_patches = size() > std::ssize(attraction_.total);
    if (projector_)
        merge_equals(
            has_patches ? Equalities{equalities_.ties, equalities_.n_ties, {}, {}} : equalities_,
            grouping);
    // Where attraction is scarce, further levels would cost as much as this one.
    if (grouping.n_groups > (repels_ ? 0.9 * size() : size() - 1)) return {};
    Coarsening next = contracted(std::move(grouping), equalities_.n_ties, context);
    if (has_patches)
        static_cast<GuidedLaplacian&>(*next.problem)
            .inherit_averages(equalities_, next.grouping.group, context);
    return next;
}

Coarsening GuidedLaplacian::contracted(Grouping grouping, Index n_rigid,
                                       const Context& context) const {
    auto problem = std::make_unique<GuidedLaplacian>(
        contract(graph(), sizes_, grouping, n_rigid, context), group_sums(grouping, ground_),
        group_sums(grouping, mass_), context);
    return Coarsening{std::move(grouping), std::move(problem)};
}

OwnedGraph GuidedLaplacian::transitions(std::span<const Node> nodes) const {
    OwnedGraph rows{{0}, {}, {}};
    const auto write = [&](const auto& links) {
        for (const Node node : nodes) {
            double stay = 1.0;
            for_each_neighbour(links, node, [&](Index other, double weight) {
                rows.neighbours.push_back(static_cast<Node>(other));
                stay -= rows.weights.emplace_back(weight / mass_[node]);
            });
            if (stay > 1e-12) rows.neighbours.push_back(node), rows.weights.push_back(stay);
            rows.starts.push_back(std::ssize(rows.weights));
        }
    };
    std::visit(write, graph());
    return rows;
}

}  // namespace pyncut
