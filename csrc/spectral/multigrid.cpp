#include "spectral/multigrid.hpp"

#include "spectral/tall.hpp"
#include "support/parallel.hpp"

namespace pyncut {

Levels::Levels(const Problem& finest, Coarsening first, const Context& context) : finest_(finest) {
    for (std::optional next = std::move(first); next;) {
        const auto& step = steps_.emplace_back(std::move(*next));
        members_.emplace_back(step.grouping.group, step.grouping.n_groups);
        next = step.problem->coarsen(CoarseningFor::preconditioner, context);
    }
}

double Levels::origin(double lowest, double highest) const {
    if (finest_.lower_bound() == 0) return 0.0;
    for (Index level = 0; level < size(); ++level)
        lowest = std::min(lowest, problem(level).least_quotient());
    return std::max(lowest - 0.1 * (highest - lowest), std::min(lowest, finest_.lower_bound()));
}

template <class Real>
void interpolate(std::span<const Node> group, MatrixView<const Real> coarse, MatrixView<Real> fine,
                 bool accumulate, const Context& context) {
    parallel_for(fine.n_rows, 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Real* source = coarse[group[i]];
            Real* __restrict target = fine[i];
            for (Index c = 0; c < fine.n_cols; ++c)
                target[c] = source[c] + (accumulate ? target[c] : 0);
        }
    });
}

template <class Real>
Multigrid<Real>::Multigrid(const Levels& levels, Index top, Index width, const Context& context)
    : levels_(levels), context_(context), top_(top), width_(width), work_(levels.size()) {
    for (Index level = top + 1; level < levels.size(); ++level) {
        const Index n = levels.problem(level).size();
        work_[level] = {{n, width}, {n, width}, {n, width}};
    }
}

template <class Real>
std::vector<double> Multigrid<Real>::solve_coarse(MatrixView<const Real> r, double shift) {
    shift_ = shift;
    restrict_to_next(top_, r);
    cycle(top_ + 1);
    const Work& work = work_[top_ + 1];
    auto energies = parallel_sum(work.rhs.n_rows, 1024, width_, context_,
                                 [&](Index begin, Index end, double* sums) {
                                     for (Index i = begin; i < end; ++i) {
                                         for (Index c = 0; c < width_; ++c)
                                             sums[c] += work.rhs[i][c] * work.solution[i][c];
                                     }
                                 });
    // The shift of an indefinite problem may fall short of a value that is still unseen.
    for (double& energy : energies) energy = std::abs(energy);
    return energies;
}

template <class Real>
void Multigrid<Real>::finish(MatrixView<Real> r, MatrixView<Real> scratch) const {
    interpolate<Real>(levels_.group(top_), work_[top_ + 1].solution, scratch, false, context_);
    smooth(top_, r, scratch, r);
}

template <class Real>
void Multigrid<Real>::finish_additively(MatrixView<Real> r) const {
    relax(top_, r, r);
    interpolate<Real>(levels_.group(top_), work_[top_ + 1].solution, r, true, context_);
}

/// A V-cycle with one Jacobi step on each side.
template <class Real>
void Multigrid<Real>::cycle(Index level) {
    const Problem& problem = levels_.problem(level);
    const auto mass = problem.mass();
    Work& work = work_[level];
    const MatrixView<Real> x = work.scratch, residual = work.solution;
    relax(level, work.rhs, x);
    if (level + 1 == levels_.size()) return std::swap(work.solution, work.scratch);

    parallel_for(problem.size(), run_length, context_, [&](Index begin, Index end) {
        problem.multiply(x, begin, residual.rows(begin, end));
        for (Index i = begin; i < end; ++i) {
            const auto shifted = Real(shift_ * mass[i]);
            Real* __restrict row = residual[i];
            for (Index c = 0; c < width_; ++c) row[c] = work.rhs[i][c] - row[c] - shifted * x[i][c];
        }
    });
    restrict_to_next(level, residual);
    cycle(level + 1);
    interpolate<Real>(levels_.group(level), work_[level + 1].solution, x, true, context_);
    smooth(level, work.rhs, x, work.solution);
}

template <class Real>
void Multigrid<Real>::restrict_to_next(Index level, MatrixView<const Real> fine) const {
    const MatrixView<Real> coarse = work_[level + 1].rhs;
    parallel_for(coarse.n_rows, 256, context_, [&](Index begin, Index end) {
        for (Index group = begin; group < end; ++group) {
            Real* __restrict sum = coarse[group];
            std::fill_n(sum, width_, Real{0});
            for (const Node node : levels_.members(level)[group]) {
                for (Index c = 0; c < width_; ++c) sum[c] += fine[node][c];
            }
        }
    });
}

/// One Jacobi step from zero. `out` may be `rhs`.
template <class Real>
void Multigrid<Real>::relax(Index level, MatrixView<const Real> rhs, MatrixView<Real> out) const {
    const Problem& problem = levels_.problem(level);
    const auto mass = problem.mass(), relaxation = problem.relaxation();
    parallel_for(problem.size(), 1024, context_, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const auto divisor = Real(relaxation[i] + shift_ * mass[i]);
            for (Index c = 0; c < width_; ++c) out[i][c] = rhs[i][c] / divisor;
        }
    });
}

/// One Jacobi step from `x`. `out` may be `rhs`.
template <class Real>
void Multigrid<Real>::smooth(Index level, MatrixView<const Real> rhs, MatrixView<const Real> x,
                             MatrixView<Real> out) const {
    const Problem& problem = levels_.problem(level);
    const auto mass = problem.mass(), relaxation = problem.relaxation();
    parallel_for(problem.size(), run_length, context_, [&](Index begin, Index end) {
        const Matrix<Real> lx(end - begin, width_);
        problem.multiply(x, begin, lx);
        for (Index i = begin; i < end; ++i) {
            const auto shifted = Real(shift_ * mass[i]);
            const Real divisor = Real(relaxation[i]) + shifted;
#pragma GCC ivdep
            for (Index c = 0; c < width_; ++c) {
                out[i][c] = x[i][c] + (rhs[i][c] - lx[i - begin][c] - shifted * x[i][c]) / divisor;
            }
        }
    });
}

template class Multigrid<float>;
template class Multigrid<double>;
template void interpolate(std::span<const Node>, MatrixView<const float>, MatrixView<float>, bool,
                          const Context&);
template void interpolate(std::span<const Node>, MatrixView<const double>, MatrixView<double>, bool,
                          const Context&);

}  // namespace pyncut
