#include "spectral/rotation.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

#include "spectral/dense.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"
#include "support/simd.hpp"

namespace pyncut {
namespace {

/// Unit rows, padded with zeros.
struct Points {
    Matrix<float> rows;
    Index n_classes;

    Index size() const { return rows.n_rows; }
    Index width() const { return rows.n_cols; }
    float dot(Index a, Index b) const {
        float sums[simd_padding] = {};
        for (Index first = 0; first < width(); first += simd_padding) {
            for (Index c = 0; c < simd_padding; ++c)
                sums[c] += rows[a][first + c] * rows[b][first + c];
        }
        return std::reduce(sums, sums + simd_padding);
    }
};

Points unit_rows(MatrixView<const double> vectors, Index n_classes, const Context& context) {
    Points points{{vectors.n_rows, round_up(n_classes, simd_padding)}, n_classes};
    parallel_for(vectors.n_rows, 2048, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const double norm =
                std::sqrt(std::inner_product(vectors[i], vectors[i] + n_classes, vectors[i], 0.0));
            const double scale = norm > 0 ? 1 / norm : 0.0;
            for (Index c = 0; c < points.width(); ++c)
                points.rows[i][c] = c < n_classes ? float(scale * vectors[i][c]) : 0;
        }
    });
    return points;
}

/// Rows that are as orthogonal as can be, taken greedily from `first` on.
std::vector<Index> spread_rows(const Points& points, Index first, const Context& context) {
    std::vector<Index> chosen{first};
    std::vector<float> overlap(points.size());
    while (std::ssize(chosen) < points.n_classes) {
        parallel_for(points.size(), 4096, context, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i)
                overlap[i] += std::abs(points.dot(i, chosen.back()));
        });
        overlap[chosen.back()] = HUGE_VALF;
        chosen.push_back(std::ranges::min_element(overlap) - overlap.begin());
    }
    return chosen;
}

/// One random row from each stretch, and the spread rows, so that no small class is left out.
Points sample_of(const Points& points, std::uint64_t seed, const Context& context) {
    const Index step = ceil_div(points.size(), std::max<Index>(2048, 64 * points.n_classes));
    auto chosen = step > 1 ? spread_rows(points, 0, context) : std::vector<Index>{};
    for (Index i = 0; i + step <= points.size(); i += step)
        chosen.push_back(i + random_bits(seed, i) % step);
    Points sample{{std::ssize(chosen), points.width()}, points.n_classes};
    for (Index i = 0; i < sample.size(); ++i)
        std::copy_n(points.rows[chosen[i]], points.width(), sample.rows[i]);
    return sample;
}

struct Fit {
    Matrix<float> rotation;  // One column per class.
    std::vector<Node> labels;
    double agreement = 0.0;  // The sum of the points' scores in their classes.
};

/// Gives each empty class the point that is worst served by a class that can spare it.
void fill_empty_classes(const std::vector<float>& scores, Index n_classes,
                        std::vector<Node>& labels) {
    std::vector<Index> sizes(n_classes);
    for (const Node label : labels) ++sizes[label];
    for (Node empty = 0; empty < n_classes; ++empty) {
        if (sizes[empty] > 0) continue;
        Index worst = -1;
        for (Index i = 0; i < std::ssize(labels); ++i) {
            if (sizes[labels[i]] > 1 && (worst < 0 || scores[i] < scores[worst])) worst = i;
        }
        --sizes[labels[worst]];
        ++sizes[labels[worst] = empty];
    }
}

/// The largest value of a padded row, and its first place. It has no branch to mispredict.
std::pair<float, Node> first_maximum(const float* row, Index width) {
    float tops[simd_padding];
    std::copy_n(row, simd_padding, tops);
    for (Index first = simd_padding; first < width; first += simd_padding) {
        for (Index c = 0; c < simd_padding; ++c) tops[c] = std::max(tops[c], row[first + c]);
    }
    const float top = std::reduce(tops, tops + simd_padding, tops[0],
                                  [](float a, float b) { return std::max(a, b); });
    Node place = 0;
    for (auto c = static_cast<Node>(width); c-- > 0;) place = row[c] == top ? c : place;
    return {top, place};
}

void assign(const Points& points, Fit& fit, const Context& context) {
    fit.labels.resize(points.size());
    std::vector<float> best(points.size());
    parallel_for(points.size(), 512, context, [&](Index begin, Index end) {
        const Matrix<float> scores(end - begin, points.width());
        combine<float>(points.rows.rows(begin, end), fit.rotation.data, scores, false);
        for (Index i = begin; i < end; ++i) {
            float* row = scores[i - begin];
            std::fill(row + points.n_classes, row + points.width(), -HUGE_VALF);
            std::tie(best[i], fit.labels[i]) = first_maximum(row, points.width());
        }
    });
    fit.agreement = std::accumulate(best.begin(), best.end(), 0.0);
    require(std::isfinite(fit.agreement), "the embedding's vectors must be finite");
    fill_empty_classes(best, points.n_classes, fit.labels);
}

/// The rotation nearest to the classes' sums A, which is the polar factor of A'.
void align(const Points& points, Fit& fit, const Context& context) {
    const Index width = points.width();
    auto totals = parallel_sum(points.size(), 4096, width * width, context,
                               [&](Index begin, Index end, double* sums) {
                                   for (Index i = begin; i < end; ++i) {
                                       for (Index c = 0; c < width; ++c)
                                           sums[fit.labels[i] * width + c] += points.rows[i][c];
                                   }
                               });
    std::ranges::copy(polar_factor(transposed({totals.data(), width, width}), context).flat(),
                      fit.rotation.data);
}

/// Alternates the two steps until the agreement stops growing.
void improve(const Points& points, Fit& fit, int max_rounds, const Context& context) {
    assign(points, fit, context);
    for (int round = 0; round < max_rounds; ++round) {
        const double before = fit.agreement;
        align(points, fit, context);
        assign(points, fit, context);
        if (std::abs(fit.agreement - before) < 1e-5 * std::abs(before)) break;
    }
}

}  // namespace

std::vector<std::vector<Node>> rotate_to_labels(MatrixView<const double> vectors, Index n_classes,
                                                Index n_candidates, std::uint64_t seed,
                                                const Context& context) {
    const Points points = unit_rows(vectors, n_classes, context);
    const Points sample = sample_of(points, seed, context);
    // With many classes of few nodes, the starts take most of a cut's time, and differ little.
    const Index n_starts = n_classes > 24 && points.size() < 64 * n_classes ? 4 : 8;
    std::vector<Fit> fits(n_starts);
    parallel_for(n_starts, 1, context, [&](Index start, Index) {
        Fit& fit = fits[start];
        fit.rotation = Matrix<float>(points.width(), points.width(), 0.0f);
        const auto chosen = spread_rows(sample, random_bits(~seed, start) % sample.size(), context);
        for (Index k = 0; k < n_classes; ++k) {
            for (Index c = 0; c < n_classes; ++c) fit.rotation[c][k] = sample.rows[chosen[k]][c];
        }
        improve(sample, fit, 30, context);
    });
    std::ranges::stable_sort(fits, std::greater{}, &Fit::agreement);
    const auto same = [](double a, double b) { return std::abs(a - b) < 1e-7 * std::abs(a); };
    const Index n_distinct =
        std::ranges::unique(fits, same, &Fit::agreement).begin() - fits.begin();

    std::vector<std::vector<Node>> candidates;
    for (Fit& fit : std::span(fits).first(std::min(n_candidates, n_distinct))) {
        improve(points, fit, 2, context);
        candidates.push_back(std::move(fit.labels));
    }
    return candidates;
}

}  // namespace pyncut
