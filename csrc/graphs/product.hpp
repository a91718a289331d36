// Products of a graph with a block of vectors, stored with the values of a node side by side.
#pragma once

#include "graphs/graph.hpp"

namespace pyncut {

enum class Product {
    affinity,    // y_i = sum_j w_ij x_j
    laplacian,   // y_i = sum_j w_ij (x_i - x_j); D x - W x would lose small values to cancellation.
    attraction,  // The same, over the positive weights of a signed graph.
};

/// Sets `y` to rows [first, first + y.n_rows) of the product. The width is a multiple of
/// `simd_padding`.
template <Product kind, class Real>
void multiply(const AnyGraph& graph, MatrixView<const Real> x, Index first, MatrixView<Real> y);

}  // namespace pyncut
