// Linear algebra on the small matrices of a projected problem. Square sizes are padded to a
// multiple of `simd_padding` unless said otherwise.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// The LAPACK routines that the core needs. Its host supplies them before the first solve.
struct Lapack {
    void (*dstevx)(char* jobz, char* range, int* n, double* d, double* e, double* vl, double* vu,
                   int* il, int* iu, double* abstol, int* m, double* w, double* z, int* ldz,
                   double* work, int* iwork, int* ifail, int* info) = nullptr;
};

void use_lapack(const Lapack& routines);

struct SymmetricEigen {
    std::vector<double> values;  // Ascending.
    Matrix<double> vectors;      // One per row, as wide as the input.
};

/// The lowest `count` pairs of the leading `n` x `n` part of a matrix. It reads the upper
/// triangle, and overwrites it.
SymmetricEigen symmetric_eigen(MatrixView<double> matrix, Index n, Index count,
                               const Context& context);

Matrix<double> product(MatrixView<const double> a, MatrixView<const double> b,
                       const Context& context);
Matrix<double> transposed(MatrixView<const double> matrix);

/// The orthogonal matrix nearest to a square one, good to about 1e-6. Rows and columns of zeros
/// stay zero.
Matrix<double> polar_factor(Matrix<double> matrix, const Context& context);

/// Gram-Schmidt on vectors known only by the upper triangle of their Gram matrix. Row i of the
/// result combines them into the i-th orthonormal vector; `rank` rows are used, and the rest are
/// zero. A vector is dropped if using it would magnify the Gram matrix's rounding errors by more
/// than `1 / threshold`.
struct Orthonormalizer {
    Matrix<double> rows;
    Index rank = 0;
};

Orthonormalizer orthonormalizer(MatrixView<const double> gram, double threshold,
                                const Context& context);

}  // namespace pyncut
