#include "spectral/influence.hpp"

#include <cmath>

#include "spectral/projector.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace pyncut {
namespace {

/// A column is done once a step adds no more than this share of its energy.
constexpr double tolerance = 1e-2;

/// Preconditioned conjugate gradients on each column, for the problem on `level`. It overwrites
/// `r`.
template <class Real>
Matrix<Real> solve_columns(const Problem& problem, const Levels* levels, Index level,
                           MatrixView<Real> r, double shift, const Context& context) {
    const Index n = r.n_rows, width = r.n_cols;
    const auto mass = problem.mass(), relaxation = problem.relaxation();
    std::optional<Multigrid<Real>> multigrid;
    if (levels) multigrid.emplace(*levels, level, width, context);
    Matrix<Real> u(n, width, 0), z(n, width), p(n, width, 0), ap(n, width, 0);
    std::vector<Real> steps(width), turns(width);
    std::vector<double> curvatures(width), energies(width);

    // Runs `body(i, sums)` on each row, and returns two totals a column.
    const auto sweep = [&](const auto& before_run, const auto& body) {
        return parallel_sum(n, run_length, 2 * width, context,
                            [&](Index begin, Index end, double* totals) {
                                std::vector<Real> sums(2 * width);
                                before_run(begin, end);
                                for (Index i = begin; i < end; ++i) body(i, sums.data());
                                for (Index c = 0; c < 2 * width; ++c) totals[c] += sums[c];
                            });
    };
    const auto nothing = [](Index, Index) {};
    const Matrix<Real> scratch(levels ? n : 0, width);
    // Jacobi steps alone gain little each, so a small one says less.
    const double least_gain = !levels ? 1e-6 : level > 0 ? 1e-4 : tolerance;
    for (int round = 0; round < (levels ? 50 : 2000); ++round) {
        if (problem.projector()) problem.projector()->project_products(r, context);
        sweep(nothing, [&](Index i, Real*) {
            const auto scale = Real(levels ? 1 : 1 / (relaxation[i] + shift * mass[i]));
            for (Index c = 0; c < width; ++c) z[i][c] = scale * r[i][c];
        });
        if (multigrid) {
            multigrid->solve_coarse(z, shift);
            // Steps on the next level are cheap, and leave few to be taken on this one.
            if (level == 0 && round == 0 && levels->size() > 2) {
                const auto [rhs, solution] = multigrid->next_level();
                std::ranges::copy(
                    solve_columns(levels->problem(1), levels, 1, rhs, shift, context).flat(),
                    solution.data);
            }
            multigrid->finish(z, scratch);
        }
        problem.project(z, context);

        // The multigrid cycle is not symmetric, so each direction is made conjugate explicitly.
        const auto overlaps = sweep(nothing, [&](Index i, Real* __restrict sums) {
            for (Index c = 0; c < width; ++c) sums[c] += z[i][c] * ap[i][c];
        });
        for (Index c = 0; c < width; ++c)
            turns[c] = Real(curvatures[c] > 0 ? overlaps[c] / curvatures[c] : 0);
        sweep(nothing, [&](Index i, Real*) {
#pragma GCC ivdep
            for (Index c = 0; c < width; ++c) p[i][c] = z[i][c] - turns[c] * p[i][c];
        });
        const auto totals =
            sweep([&](Index begin, Index end) { problem.multiply(p, begin, ap.rows(begin, end)); },
                  [&](Index i, Real* __restrict sums) {
                      const auto shifted = Real(shift * mass[i]);
#pragma GCC ivdep
                      for (Index c = 0; c < width; ++c) {
                          ap[i][c] += shifted * p[i][c];
                          sums[c] += p[i][c] * ap[i][c], sums[width + c] += p[i][c] * r[i][c];
                      }
                  });
        bool done = true;
        for (Index c = 0; c < width; ++c) {
            curvatures[c] = totals[c];
            steps[c] = Real(totals[c] > 0 ? totals[width + c] / totals[c] : 0);
            const double gain = steps[c] * totals[width + c];
            done &= gain <= least_gain * (energies[c] += gain);
        }
        sweep(nothing, [&](Index i, Real*) {
#pragma GCC ivdep
            for (Index c = 0; c < width; ++c)
                u[i][c] += steps[c] * p[i][c], r[i][c] -= steps[c] * ap[i][c];
        });
        if (done) break;
    }
    return u;
}

template <class Real>
void spread(const Problem& problem, const Levels* levels, const SparseGraph<double>& sources,
            double shift, MatrixView<double> fields, const Context& context) {
    const Index n = problem.size(), width = round_up(sources.size(), simd_padding);
    const auto mass = problem.mass();
    const Matrix<double> all(n, width, 0.0), rest(n, width);
    for (Index c = 0; c < sources.size(); ++c) {
        const auto put = [&](Index node, double weight) { all[node][c] += weight / mass[node]; };
        sources.for_each_link(c, put, put);
    }
    if (problem.projector()) problem.projector()->project<double>(all, context);
    std::ranges::copy(all.flat(), rest.data);
    problem.project(rest, context);
    const Matrix<Real> r(n, width);
    parallel_for(n, 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            for (Index c = 0; c < width; ++c) r[i][c] = Real(mass[i] * rest[i][c]);
        }
    });
    const auto u = solve_columns<Real>(problem, levels, 0, r, shift, context);
    // The part in the null space is known, and would drown the rest in float.
    const double on_null = shift > 0 ? 1 / shift : 0.0;
    parallel_for(n, 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            for (Index c = 0; c < fields.n_cols; ++c)
                fields[i][c] = u[i][c] + on_null * (all[i][c] - rest[i][c]);
        }
    });
}

}  // namespace

void spread_influence(const Problem& problem, const Levels* levels,
                      const SparseGraph<double>& sources, double shift, MatrixView<double> fields,
                      const Context& context) {
    if (levels && std::abs(shift) > 1e-7 && fits_float(problem.mass())) {
        spread<float>(problem, levels, sources, shift, fields, context);
    } else {
        spread<double>(problem, levels, sources, shift, fields, context);
    }
}

}  // namespace pyncut
