#include "spectral/subspace.hpp"

#include <cmath>
#include <limits>

#include "spectral/projector.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace pyncut {
namespace {

/// Directions that are more nearly dependent than this would be mostly rounding error.
template <class Real>
constexpr double dependence = std::is_same_v<Real, float> ? 1e-4 : 1e-10;

template <class Real>
Matrix<Real> rounded(MatrixView<const double> matrix) {
    Matrix<Real> result(matrix.n_rows, matrix.n_cols);
    std::copy_n(matrix.data, matrix.size(), result.data);
    return result;
}

struct RitzPairs {
    std::vector<double> values;
    Matrix<double> coefficients;  // One column per pair.
};

/// The lowest `count` pairs of a small pencil, given by its upper triangles.
RitzPairs solve_projected(MatrixView<double> stiffness, MatrixView<const double> gram, Index count,
                          double threshold, const Context& context) {
    const Index n = gram.n_rows;
    for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < i; ++j) stiffness[i][j] = stiffness[j][i];
    }
    const auto [rows, rank] = orthonormalizer(gram, threshold, context);
    const auto reduced = product(product(rows, stiffness, context), transposed(rows), context);
    auto [values, vectors] = symmetric_eigen(reduced, rank, std::min(count, rank), context);
    Matrix<double> lowest(count, n, 0.0);
    std::ranges::copy(vectors.flat(), lowest.data);
    values.resize(count, std::numeric_limits<double>::infinity());
    return {std::move(values), transposed(product(lowest, rows, context))};
}

}  // namespace

template <class Real>
Matrix<Real> Subspace<Real>::weighted(MatrixView<const Real> x, Index begin, Index end) const {
    Matrix<Real> result(end - begin, x.n_cols);
    for (Index i = begin; i < end; ++i) {
        const auto mass = Real(mass_[i]);
        for (Index c = 0; c < x.n_cols; ++c) result[i - begin][c] = mass * x[i][c];
    }
    return result;
}

template <class Real>
void Subspace<Real>::randomize(MatrixView<Real> x, std::uint64_t seed) const {
    parallel_for(x.n_rows, run_length, context_, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const auto scale = Real(1 / std::sqrt(mass_[i]));
            for (Index c = 0; c < x.n_cols; ++c)
                x[i][c] = scale * random_signed(seed, i * x.n_cols + c);
        }
    });
    problem_.project(x, context_);
}

template <class Real>
void Subspace<Real>::multiply(Block<Real>& block) const {
    parallel_for(problem_.size(), run_length, context_, [&](Index begin, Index end) {
        problem_.multiply(block.x, begin, block.lx.rows(begin, end));
    });
}

template <class Real>
void Subspace<Real>::orthonormalize(const Basis& basis) const {
    const MatrixView<Real> x = basis.back()->x;
    const Index n = x.n_rows, width = x.n_cols, n_earlier = std::ssize(basis) - 1;

    auto overlaps = parallel_sum(n, run_length, n_earlier * width * width, context_,
                                 [&](Index begin, Index end, double* sums) {
                                     const auto mx = weighted(x, begin, end);
                                     for (Index b = 0; b < n_earlier; ++b) {
                                         add_gram<Real>(basis[b]->x.rows(begin, end), mx,
                                                        sums + b * width * width, width);
                                     }
                                 });
    for (double& overlap : overlaps) overlap = -overlap;
    const auto removal = rounded<Real>({overlaps.data(), n_earlier * width, width});
    parallel_for(n, run_length, context_, [&](Index begin, Index end) {
        for (Index b = 0; b < n_earlier; ++b) {
            combine<Real>(basis[b]->x.rows(begin, end), removal[b * width], x.rows(begin, end),
                          true);
        }
    });
    // What is left may be little more than rounding error, which is not feasible by itself.
    problem_.project(x, context_);

    const auto gram = parallel_sum(
        n, run_length, width * width, context_, [&](Index begin, Index end, double* sums) {
            add_gram<Real>(x.rows(begin, end), weighted(x, begin, end), sums, width);
        });
    const auto transform = rounded<Real>(
        transposed(orthonormalizer({gram.data(), width, width}, dependence<Real>, context_).rows));
    parallel_for(n, run_length, context_, [&](Index begin, Index end) {
        const Matrix<Real> run(end - begin, width);
        combine<Real>(x.rows(begin, end), transform.data, run, false);
        std::ranges::copy(run.flat(), x[begin]);
    });
}

template <class Real>
std::vector<double> Subspace<Real>::extract(const Basis& basis, Block<Real>& best,
                                            Block<Real>* step) const {
    const Index n = problem_.size(), n_blocks = std::ssize(basis);
    const Index width = basis[0]->width(), total = n_blocks * width;

    auto sums = parallel_sum(
        n, run_length, 2 * total * total, context_, [&](Index begin, Index end, double* stiffness) {
            double* gram = stiffness + total * total;
            problem_.multiply(basis.back()->x, begin, basis.back()->lx.rows(begin, end));
            for (Index a = 0; a < n_blocks; ++a) {
                const auto mx = weighted(basis[a]->x, begin, end);
                for (Index b = a; b < n_blocks; ++b) {
                    const Index corner = (a * total + b) * width;
                    const auto x = basis[b]->x.rows(begin, end);
                    add_gram<Real>(basis[a]->lx.rows(begin, end), x, stiffness + corner, total);
                    add_gram<Real>(mx, x, gram + corner, total);
                }
            }
        });
    auto ritz = solve_projected({sums.data(), total, total}, {&sums[total * total], total, total},
                                best.width(), dependence<Real>, context_);
    for (double& value : ritz.values) value = std::max(value, problem_.lower_bound());
    const auto coefficients = rounded<Real>(ritz.coefficients);

    parallel_for(n, run_length, context_, [&](Index begin, Index end) {
        const Matrix<Real> run(end - begin, best.width());
        for (const auto part : {&Block<Real>::x, &Block<Real>::lx}) {
            for (Index b = n_blocks; b-- > 0;) {
                if (b == 0 && step) std::ranges::copy(run.flat(), (step->*part)[begin]);
                combine<Real>((basis[b]->*part).rows(begin, end), coefficients[b * width], run,
                              b + 1 < n_blocks);
            }
            std::ranges::copy(run.flat(), (best.*part)[begin]);
        }
    });

    // Large coefficients that cancel leave the result less than orthonormal. It is a good basis,
    // though, so a second round mends that.
    double magnification = 0.0;
    for (Index i = 0; i < total; ++i) {
        for (const double c : ritz.coefficients.rows(i, i + 1).flat()) {
            magnification = std::max(magnification, c * c * sums[(total + i) * total + i]);
        }
    }
    if (n_blocks > 1 && magnification * std::sqrt(dependence<Real>) > 0.2)
        return extract({&best}, best);
    return std::move(ritz.values);
}

template <class Real>
void Subspace<Real>::measure(Eigenpairs<Real>& pairs, MatrixView<Real> out) const {
    const auto& block = pairs.vectors;
    const Index width = block.width();
    if (problem_.projector()) problem_.projector()->project_products<Real>(block.lx, context_);
    const std::vector<Real> values(pairs.values.begin(), pairs.values.end());
    pairs.residuals = parallel_sum(
        problem_.size(), run_length, width, context_, [&](Index begin, Index end, double* sums) {
            std::vector<Real> squares(width), scratch(width);
            for (Index i = begin; i < end; ++i) {
                const auto mass = Real(mass_[i]), scale = Real(1 / std::sqrt(mass_[i]));
                Real* __restrict residual = out.data ? out[i] : scratch.data();
                for (Index c = 0; c < width; ++c) {
                    residual[c] = block.lx[i][c] - values[c] * (mass * block.x[i][c]);
                    squares[c] += (scale * residual[c]) * (scale * residual[c]);
                }
            }
            for (Index c = 0; c < width; ++c) sums[c] += squares[c];
        });
    for (double& residual : pairs.residuals) residual = std::sqrt(residual);
}

template class Subspace<float>;
template class Subspace<double>;

}  // namespace pyncut
