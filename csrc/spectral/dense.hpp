// Linear algebra on the small matrices of a projected problem. Square sizes are padded to a
// multiple of `simd_padding` unless said otherwise.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// The LAPACK routines that the core needs. Its host supplies them before the first solve.
struct Lapack {
    void (*dsbev)(char* jobz, char* uplo, int* n, int* kd, double* ab, int* ldab, double* w,
                  double* z, int* ldz, double* work, int* info) = nullptr;
};

void use_lapack(const Lapack& routines);

struct SymmetricEigen {
    std::vector<double> values;  // Ascending.
    Matrix<double> vectors;      // One per row, as wide as the input.
};

/// Decomposes the leading `n` x `n` part of a matrix, reading its upper triangle.
SymmetricEigen symmetric_eigen(MatrixView<const double> matrix, Index n);

Matrix<double> product(MatrixView<const double> a, MatrixView<const double> b,
                       const Context& context);
Matrix<double> transposed(MatrixView<const double> matrix);

/// Gram-Schmidt on vectors known only by the upper triangle of their Gram matrix. Row i of the
/// result combines them into the i-th orthonormal vector; `rank` rows are used, and the rest are
/// zero. A vector is dropped if using it would magnify the Gram matrix's rounding errors by more
/// than `1 / threshold`.
struct Orthonormalizer {
    Matrix<double> rows;
    Index rank = 0;
};

Orthonormalizer orthonormalizer(MatrixView<const double> gram, double threshold);

}  // namespace pyncut
