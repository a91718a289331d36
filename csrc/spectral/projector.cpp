#include "spectral/projector.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace pyncut {
namespace {

/// A constraint that is nearer than this to the span of the others is dropped. The Gram matrix
/// squares angles, so it still holds to about the root of this.
constexpr double dependence = 1e-9;

OwnedGraph transposed(const OwnedGraph& rows, Index n_cols) {
    OwnedGraph result{std::vector<Index>(n_cols + 2), rows.neighbours, rows.weights};
    auto& starts = result.starts;
    for (const Node col : rows.neighbours) ++starts[col + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Node row = 0; row < rows.view().size(); ++row) {
        for (Index link = rows.starts[row]; link < rows.starts[row + 1]; ++link) {
            const Index place = starts[rows.neighbours[link] + 1]++;
            result.neighbours[place] = row, result.weights[place] = rows.weights[link];
        }
    }
    starts.pop_back();
    return result;
}

/// Adds `scale` times one row of `matrix * x` to `out`.
void add_row(const OwnedGraph& matrix, Index row, MatrixView<const double> x, double scale,
             double* __restrict out) {
    for (Index link = matrix.starts[row]; link < matrix.starts[row + 1]; ++link) {
        const double *source = x[matrix.neighbours[link]], weight = scale * matrix.weights[link];
        for (Index c = 0; c < x.n_cols; ++c) out[c] += weight * source[c];
    }
}

}  // namespace

Projector::Projector(const Equalities& equalities, std::span<const double> mass,
                     const Context& context)
    : mass_(mass), rows_{{0}, {}, {}} {
    std::vector<Node> site(equalities.ties.begin(), equalities.ties.end()), sites_of_nodes;
    site.resize(mass.size(), -1);
    Index n_sites = equalities.n_ties;
    for (const Node node : equalities.averages.neighbours) {
        if (site[node] < 0) site[node] = static_cast<Node>(n_sites++);
    }
    site_mass_.resize(n_sites);
    for (Node node = 0; node < std::ssize(site); ++node) {
        if (site[node] < 0) continue;
        nodes_.push_back(node), sites_of_nodes.push_back(site[node]);
        site_mass_[site[node]] += mass[node];
    }
    members_ = Members(sites_of_nodes, n_sites);

    const auto& averages = equalities.averages;
    std::vector<double> sums(n_sites), sizes(n_sites);
    for (Index row = 1; row < std::ssize(equalities.sets); ++row) {
        if (equalities.sets[row] != equalities.sets[row - 1]) continue;
        const Index first = averages.starts[row - 1], last = averages.starts[row + 1];
        for (Index link = first; link < last; ++link) {
            const double weight = averages.weights[link];
            sums[site[averages.neighbours[link]]] += link < averages.starts[row] ? weight : -weight;
            sizes[site[averages.neighbours[link]]] += weight;
        }
        for (Index link = first; link < last; ++link) {
            const Node at = site[averages.neighbours[link]];
            const double sum = std::exchange(sums[at], 0.0);
            // What rounding leaves of two equal averages must not become a constraint.
            if (std::abs(sum) <= 1e-12 * std::exchange(sizes[at], 0.0)) continue;
            rows_.neighbours.push_back(at), rows_.weights.push_back(sum);
        }
        rows_.starts.push_back(std::ssize(rows_.weights));
        context.poll();
    }
    columns_ = transposed(rows_, n_sites);
    factorize(context);
}

void Projector::factorize(const Context& context) {
    const Index n_rows = rows_.view().size(), padded = round_up(n_rows, simd_padding);
    const Matrix<double> gram(padded, padded, 0.0);
    parallel_for(n_rows, 8, context, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            const auto meet = [&](Index site, double own) {
                const double scaled = own / site_mass_[site];
                const auto add = [&](Index other, double theirs) {
                    gram[row][other] += scaled * theirs;
                };
                columns_.view().for_each_link(site, add, add);
            };
            rows_.view().for_each_link(row, meet, meet);
        }
    });
    factor_ = orthonormalizer(gram, dependence, context);
    factor_transposed_ = transposed(factor_.rows);
}

template <class Real>
void Projector::apply(MatrixView<Real> x, bool transpose, const Context& context) const {
    const Index n_sites = std::ssize(site_mass_), width = x.n_cols;
    const Matrix<double> values(n_sites, width);
    parallel_for(n_sites, 1024, context, [&](Index begin, Index end) {
        for (Index site = begin; site < end; ++site) {
            double* __restrict mean = values[site];
            std::fill_n(mean, width, 0.0);
            for (const Node place : members_[site]) {
                const Node node = nodes_[place];
                const double share = (transpose ? 1.0 : mass_[node]) / site_mass_[site];
                for (Index c = 0; c < width; ++c) mean[c] += share * x[node][c];
            }
        }
    });

    // Nearly dependent rows cost digits, which a second round wins back where they can be stored.
    const int n_rounds = factor_.rank == 0 ? 0 : std::is_same_v<Real, float> ? 1 : 2;
    for (int round = 0; round < n_rounds; ++round) {
        const Matrix<double> breaches(factor_.rows.n_rows, width, 0.0);
        parallel_for(rows_.view().size(), 32, context, [&](Index begin, Index end) {
            for (Index row = begin; row < end; ++row)
                add_row(rows_, row, values, 1.0, breaches[row]);
        });
        const auto forces =
            product(factor_transposed_, product(factor_.rows, breaches, context), context);
        parallel_for(n_sites, 1024, context, [&](Index begin, Index end) {
            for (Index site = begin; site < end; ++site)
                add_row(columns_, site, forces, -1 / site_mass_[site], values[site]);
        });
    }

    parallel_for(n_sites, 1024, context, [&](Index begin, Index end) {
        for (Index site = begin; site < end; ++site) {
            for (const Node place : members_[site]) {
                const Node node = nodes_[place];
                const double scale = transpose ? mass_[node] : 1.0;
                for (Index c = 0; c < width; ++c) x[node][c] = Real(scale * values[site][c]);
            }
        }
    });
}

template void Projector::apply(MatrixView<float>, bool, const Context&) const;
template void Projector::apply(MatrixView<double>, bool, const Context&) const;

}  // namespace pyncut
