#include "spectral/dense.hpp"

#include <cmath>

#include "spectral/tall.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {
Lapack lapack;
}

void use_lapack(const Lapack& routines) { lapack = routines; }

// The band solver works by plane rotations alone. The dense ones call routines for which a BLAS
// starts its own threads, which would compete with ours and let their count change our bits.
SymmetricEigen symmetric_eigen(MatrixView<const double> matrix, Index n) {
    if (!lapack.dsbev) throw std::logic_error("use_lapack has not been called");
    SymmetricEigen result{std::vector<double>(n), Matrix<double>(n, matrix.n_cols, 0.0)};
    if (n == 0) return result;
    std::vector<double> band(n * n), work(3 * n);
    for (Index row = 0; row < n; ++row)
        std::copy(matrix[row] + row, matrix[row] + n, &band[row * n]);
    if (!std::ranges::all_of(band, [](double value) { return std::isfinite(value); })) {
        throw std::range_error("the graph's weights span too wide a range; drop the weakest");
    }

    char with_vectors = 'V', lower = 'L';
    int order = static_cast<int>(n), bandwidth = order - 1, info = 0;
    int stride = static_cast<int>(matrix.n_cols);
    lapack.dsbev(&with_vectors, &lower, &order, &bandwidth, band.data(), &order,
                 result.values.data(), result.vectors.data, &stride, work.data(), &info);
    if (info != 0) throw std::runtime_error("LAPACK's dsbev did not converge");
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

Orthonormalizer orthonormalizer(MatrixView<const double> gram, double threshold) {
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
            double overlap = 0.0;
            for (Index i = 0; i < j; ++i) overlap += earlier[i] * column[i];
            for (Index i = 0; i < j; ++i) next[i] -= overlap * earlier[i];
            remainder -= overlap * overlap;
        }
        double ingredients = 0.0;
        for (Index i = 0; i <= j; ++i) ingredients += next[i] * next[i] * gram[i][i];
        const bool keep = remainder > threshold * ingredients;
        for (Index i = 0; i <= j; ++i) next[i] = keep ? next[i] / std::sqrt(remainder) : 0.0;
        result.rank += keep;
    }
    return result;
}

}  // namespace pyncut
