#include "spectral/dense.hpp"

#include <cmath>
#include <numeric>

#include "spectral/tall.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

Lapack lapack;

double dot(const double* a, const double* b, Index n) {
    return std::transform_reduce(a, a + n, b, 0.0);  // Several chains, in a fixed order.
}

struct Tridiagonal {
    std::vector<double> diagonal, beside;
};

/// Reduces an upper triangle by Householder reflections `I - v v'`. Each row's v is left to the
/// right of its diagonal entry.
Tridiagonal tridiagonalize(MatrixView<double> a, Index n, const Context& context) {
    std::vector<double> diagonal(n), beside(n), w(n);
    for (Index k = 0; k < n; ++k) {
        context.poll();
        double* v = a[k];
        diagonal[k] = v[k];
        const double norm = std::sqrt(dot(v + k + 1, v + k + 1, n - k - 1));
        if (norm < 1e-150) {  // The matrix splits here, or the squares underflow.
            std::fill(v + k + 1, v + n, 0.0);
            continue;
        }
        beside[k] = -std::copysign(norm, v[k + 1]);
        v[k + 1] -= beside[k];
        const double scale = 1 / std::sqrt(norm * std::abs(v[k + 1]));
        for (Index i = k + 1; i < n; ++i) v[i] *= scale, w[i] = 0.0;

        // A becomes A - v w' - w v', with w = A v - v (v' A v) / 2.
        for (Index i = k + 1; i < n; ++i) {
            const double *row = a[i], vi = v[i];
            w[i] += dot(row + i, v + i, n - i);
            for (Index j = i + 1; j < n; ++j) w[j] += row[j] * vi;
        }
        const double half = dot(v + k + 1, w.data() + k + 1, n - k - 1) / 2;
        for (Index i = k + 1; i < n; ++i) w[i] -= half * v[i];
        for (Index i = k + 1; i < n; ++i) {
            double* row = a[i];
            const double vi = v[i], wi = w[i];
            for (Index j = i; j < n; ++j) row[j] -= vi * w[j] + wi * v[j];
        }
    }
    return {std::move(diagonal), std::move(beside)};
}

/// The lowest `count` pairs or more, with vectors padded to `width`.
SymmetricEigen tridiagonal_eigen(const Tridiagonal& matrix, Index count, Index width) {
    auto [diagonal, beside] = matrix;  // LAPACK may rescale them.
    const Index n = std::ssize(diagonal);
    SymmetricEigen result{std::vector<double>(n), Matrix<double>(count, width, 0.0)};
    char with_vectors = 'V', by_index = 'I';
    int order = int(n), first = 1, last = int(count), stride = int(width), n_found, info;
    double unused = 0.0, default_tolerance = 0.0;
    std::vector<double> work(5 * n);
    std::vector<int> integers(5 * n), failures(n);
    lapack.dstevx(&with_vectors, &by_index, &order, diagonal.data(), beside.data(), &unused,
                  &unused, &first, &last, &default_tolerance, &n_found, result.values.data(),
                  result.vectors.data, &stride, work.data(), integers.data(), failures.data(),
                  &info);
    if (info == 0 && n_found == last) return result;
    // Inverse iteration can fail among many equal values. Asked for all pairs, LAPACK uses QR.
    if (count < n) return tridiagonal_eigen(matrix, n, width);
    throw std::runtime_error("LAPACK's dstevx did not converge");
}

}  // namespace

void use_lapack(const Lapack& routines) { lapack = routines; }

// LAPACK gets only the tridiagonal matrix. Its dense solvers cannot be cancelled, and a BLAS starts
// its own threads for them, which would compete with ours and let their count change our bits.
SymmetricEigen symmetric_eigen(MatrixView<double> matrix, Index n, Index count,
                               const Context& context) {
    if (!lapack.dstevx) throw std::logic_error("use_lapack has not been called");
    if (count == 0) return {};
    const Tridiagonal reduced = tridiagonalize(matrix, n, context);
    if (!std::isfinite(std::reduce(reduced.diagonal.begin(), reduced.diagonal.end()))) {
        throw std::range_error("the graph's weights span too wide a range; drop the weakest");
    }
    SymmetricEigen result = tridiagonal_eigen(reduced, count, matrix.n_cols);
    result.values.resize(count);
    result.vectors.n_rows = count;

    parallel_for(count, n < 100 ? count : 8, context, [&](Index begin, Index end) {
        for (Index k = n - 1; k-- > 0;) {
            const double* v = matrix[k] + k + 1;
            for (Index pair = begin; pair < end; ++pair) {
                double* x = result.vectors[pair] + k + 1;
                const double along = dot(v, x, n - k - 1);
                for (Index i = 0; i < n - k - 1; ++i) x[i] -= along * v[i];
            }
        }
    });
    return result;
}

Matrix<double> product(MatrixView<const double> a, MatrixView<const double> b,
                       const Context& context) {
    Matrix<double> result(a.n_rows, b.n_cols);
    parallel_for(a.n_rows, 32, context, [&](Index begin, Index end) {
        combine(a.rows(begin, end), b.data, result.rows(begin, end), false);
    });
    return result;
}

Matrix<double> transposed(MatrixView<const double> matrix) {
    Matrix<double> result(matrix.n_cols, matrix.n_rows);
    for (Index row = 0; row < matrix.n_rows; ++row) {
        for (Index col = 0; col < matrix.n_cols; ++col) result[col][row] = matrix[row][col];
    }
    return result;
}

// Newton-Schulz steps, X (3 - X'X) / 2, which are all products and so far quicker than a
// decomposition. Each multiplies a small singular value by 1.5, and squares the error of one
// near 1.
Matrix<double> polar_factor(Matrix<double> matrix, const Context& context) {
    const Index n = matrix.n_rows;
    const auto norm_bound = [n](const Matrix<double>& symmetric) {
        double bound = 1e-100;
        for (Index i = 0; i < n; ++i) {
            bound = std::max(bound,
                             std::transform_reduce(symmetric[i], symmetric[i] + n, 0.0, std::plus{},
                                                   [](double x) { return std::abs(x); }));
        }
        return bound;
    };
    for (int step = 0; step < 40; ++step) {
        Matrix<double> gram = product(transposed(matrix), matrix, context);
        // The first step also scales the singular values to at most sqrt(2), which it maps below 1.
        const double square = step == 0 ? 2 / norm_bound(gram) : 1, scale = std::sqrt(square);
        double shortfall = 0.0;
        for (Index i = 0; i < n; ++i) shortfall += gram[i][i] > 0 ? 1 - gram[i][i] : 0;
        for (double& entry : gram.flat()) entry *= -0.5 * square * scale;
        for (Index i = 0; i < n; ++i) gram[i][i] += 1.5 * scale;
        matrix = product(matrix, gram, context);
        if (step > 0 && shortfall < 1e-3) break;
    }
    return matrix;
}

Orthonormalizer orthonormalizer(MatrixView<const double> gram, double threshold,
                                const Context& context) {
    const Index n = gram.n_rows;
    Orthonormalizer result{Matrix<double>(n, n, 0.0)};
    std::vector<double> column(n);
    for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < j; ++i) column[i] = gram[i][j];
        double* next = result.rows[result.rank];
        next[j] = 1.0;
        double remainder = gram[j][j];
        for (Index k = 0; k < result.rank; ++k) {
            const double* earlier = result.rows[k];
            const double overlap = dot(earlier, column.data(), j);
            for (Index i = 0; i < j; ++i) next[i] -= overlap * earlier[i];
            remainder -= overlap * overlap;
        }
        double ingredients = 0.0;
        for (Index i = 0; i <= j; ++i) ingredients += next[i] * next[i] * gram[i][i];
        const bool keep = remainder > threshold * ingredients;
        for (Index i = 0; i <= j; ++i) next[i] = keep ? next[i] / std::sqrt(remainder) : 0.0;
        result.rank += keep;
        context.poll();
    }
    return result;
}

}  // namespace pyncut
