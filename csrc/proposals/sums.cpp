#include "proposals/sums.hpp"

#include <cmath>
#include <numeric>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

constexpr Index grain = 32;

/// Turns the rows from 1 on into running sums, so that a range of rows is one difference.
template <class T>
void accumulate_rows(MatrixView<T> table) {
    for (Index i = table.n_cols; i < table.size(); ++i)
        table.data[i] += table.data[i - table.n_cols];
}

template <class T>
void sum_ranges(std::span<const Word> mask, const Matrix<T>& running, T* __restrict sums) {
    const Index width = running.n_cols;
    std::fill_n(sums, width, T{0});
    for_each_range(mask, [&](Index begin, Index end) {
        const T *low = running[begin], *high = running[end];
        for (Index k = 0; k < width; ++k) sums[k] += high[k] - low[k];
    });
}

}  // namespace

void region_sums(const Pool& pool, MatrixView<const double> table, MatrixView<double> sums,
                 const Context& context) {
    check_pool(pool, table.n_rows);
    const Matrix<double> running(table.n_rows + 1, table.n_cols, 0.0);
    std::ranges::copy(table.flat(), running[1]);
    accumulate_rows(running);
    parallel_for(pool.n_rows, grain, context, [&](Index begin, Index end) {
        for (Index mask = begin; mask < end; ++mask) {
            sum_ranges(row_of(pool, mask), running, sums[mask]);
        }
    });
}

void link_sums(const Pool& pool, const SparseGraph<float>& graph, MatrixView<const float> table,
               MatrixView<double> sums, const Context& context) {
    check_pool(pool, graph.size());
    require(table.n_rows == graph.n_links(), "expected one row per link");
    const Index width = table.n_cols;
    parallel_for(pool.n_rows, grain, context, [&](Index begin, Index end) {
        const Matrix<Index> cut(graph.n_links() + 1, 1);
        for (Index mask = begin; mask < end; ++mask) {
            const auto members = row_of(pool, mask);
            Index n_cut = 0;
            float largest = 0, least = INFINITY;
            for_each_member(members, [&](Index region) {
                for (Index link = graph.starts[region]; link < graph.starts[region + 1]; ++link) {
                    const bool within = holds(members, graph.neighbours[link]);
                    cut.data[n_cut] = link;
                    n_cut += !within;
                    largest = std::max(largest, graph.weights[link] * within);
                }
            });
            double* const row = sums[mask];
            std::fill_n(row, width, 0.0);
            for (const Index link : std::span(cut.data, n_cut)) {
                least = std::min(least, graph.weights[link]);
                for (Index k = 0; k < width; ++k) row[k] += table[link][k];
            }
            row[width] = n_cut ? least : 0;
            row[width + 1] = largest;
            context.poll();
        }
    });
}

void compare_histograms(const Pool& pool, std::span<const Node> regions, Index n_regions,
                        std::span<const std::uint8_t> codes, double share,
                        MatrixView<float> results, const Context& context) {
    check_pool(pool, n_regions);
    require(!codes.empty() && codes.size() == regions.size(), "expected one code per pixel");
    const Index n_bins = std::ranges::max(codes) + 1;
    const Matrix<Node> running(n_regions + 1, n_bins, 0);
    for (std::size_t pixel = 0; pixel < codes.size(); ++pixel) {
        require(regions[pixel] >= 0 && regions[pixel] < n_regions, "expected regions from 0");
        ++running[regions[pixel] + 1][codes[pixel]];
    }
    accumulate_rows(running);
    const Node* const all = running[n_regions];
    parallel_for(pool.n_rows, grain, context, [&](Index begin, Index end) {
        std::vector<Node> counts(n_bins);
        std::vector<float> terms(n_bins);
        for (Index mask = begin; mask < end; ++mask) {
            sum_ranges(row_of(pool, mask), running, counts.data());
            const Index area = std::reduce(counts.begin(), counts.end());
            const float own = 1.0f / std::max<Index>(area, 1);
            const float rest = 1.0f / std::max<Index>(std::ssize(codes) - area, 1);
            const auto common = static_cast<Node>(share * area);
            Node n_common = 0;
            for (Index bin = 0; bin < n_bins; ++bin) {
                const float a = counts[bin] * own, b = (all[bin] - counts[bin]) * rest;
                terms[bin] = (a - b) * (a - b) / (a + b + 1e-20f);
                n_common += counts[bin] > common;
            }
            results[mask][0] = std::reduce(terms.begin(), terms.end()) / 2;
            results[mask][1] = static_cast<float>(n_common);
        }
    });
}

}  // namespace pyncut
