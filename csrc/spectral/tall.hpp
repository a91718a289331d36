// Products of tall, thin matrices, one cache-sized run of rows at a time. Solvers call these from
// their own parallel loops, so that several operations share one pass over memory.
//
// Widths marked "padded" are multiples of `simd_padding`.
#pragma once

#include "support/views.hpp"

namespace pyncut {

/// Rows in a run: a few blocks of this many rows stay in cache, and a float sum stays accurate.
constexpr Index run_length = 128;

/// Adds a'b to the matrix at `sums`, whose rows are `stride` apart. Both widths are padded.
template <class Real>
void add_gram(MatrixView<const Real> a, MatrixView<const Real> b, double* sums, Index stride);

/// Sets `out` to `a * coefficients`, or adds that if `accumulate`. The width of `out` is padded.
template <class Real>
void combine(MatrixView<const Real> a, const Real* coefficients, MatrixView<Real> out,
             bool accumulate);

}  // namespace pyncut
