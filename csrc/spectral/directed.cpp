#include "spectral/directed.hpp"

#include <cassert>

namespace pyncut {

DirectedLaplacian::DirectedLaplacian(std::unique_ptr<Problem> attraction,
                                     std::vector<HermitianEntry> entries)
    : attraction_(std::move(attraction)) {
    const auto place = [](const HermitianEntry& entry) { return std::pair(entry.row, entry.col); };
    if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::stable_sort(entries, {}, place);
    for (const HermitianEntry& entry : entries) {
        if (entries_.empty() || place(entries_.back()) != place(entry))
            entries_.push_back({entry.row, entry.col, 0.0});
        entries_.back().value += entry.value;
    }
    const auto mass = attraction_->mass();
    std::vector<double> diagonal(attraction_->relaxation().begin(),
                                 attraction_->relaxation().end());
    for (const auto& [row, col, value] : entries_)
        diagonal[row] += std::abs(value) / (row == col ? 1 : 2);
    for (Index i = 0; i < 2 * std::ssize(mass); ++i)
        mass_.push_back(mass[i / 2]), relaxation_.push_back(diagonal[i / 2]);
}

template <class Real>
void DirectedLaplacian::apply(MatrixView<const Real> x, Index first, MatrixView<Real> y) const {
    assert(first % 2 == 0 && y.n_rows % 2 == 0);  // Runs have even lengths.
    const Index width = x.n_cols, begin = first / 2, end = begin + y.n_rows / 2;
    // A node's two rows are one row of twice the width.
    attraction_->multiply(MatrixView<const Real>{x.data, x.n_rows / 2, 2 * width}, begin,
                          {y.data, y.n_rows / 2, 2 * width});

    std::vector<double> sums(2 * width);  // In double, because a relation that is met cancels.
    auto entry = std::ranges::lower_bound(entries_, begin, {}, &HermitianEntry::row);
    while (entry != entries_.end() && entry->row < end) {
        const Index row = entry->row;
        std::ranges::fill(sums, 0.0);
        for (; entry != entries_.end() && entry->row == row; ++entry) {
            const Real *re = x[2 * Index{entry->col}], *im = re + width;
            const double a = entry->value.real(), b = entry->value.imag();
            for (Index c = 0; c < width; ++c) {
                sums[c] += a * re[c] - b * im[c];
                sums[width + c] += b * re[c] + a * im[c];
            }
        }
        for (Index c = 0; c < 2 * width; ++c) y[2 * (row - begin)][c] += Real(sums[c]);
    }
}

void DirectedLaplacian::multiply(MatrixView<const float> x, Index first,
                                 MatrixView<float> y) const {
    apply(x, first, y);
}

void DirectedLaplacian::multiply(MatrixView<const double> x, Index first,
                                 MatrixView<double> y) const {
    apply(x, first, y);
}

std::optional<Coarsening> DirectedLaplacian::coarsen(CoarseningFor use,
                                                     const Context& context) const {
    auto coarse = attraction_->coarsen(use, context);
    if (!coarse) return {};
    const auto& group = coarse->grouping.group;
    std::vector<HermitianEntry> entries = entries_;
    for (HermitianEntry& entry : entries)
        entry.row = group[entry.row], entry.col = group[entry.col];
    Grouping parts{std::vector<Node>(size()), 2 * coarse->grouping.n_groups};
    for (Index i = 0; i < size(); ++i) parts.group[i] = 2 * group[i / 2] + i % 2;
    return Coarsening{std::move(parts), std::make_unique<DirectedLaplacian>(
                                            std::move(coarse->problem), std::move(entries))};
}

}  // namespace pyncut
