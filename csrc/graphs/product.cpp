#include "graphs/product.hpp"

#include <cmath>

#define PYNCUT_KERNELS "graphs/product.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {

template <Product kind, class Real>
void multiply(const AnyGraph& graph, MatrixView<const Real> x, Index first, MatrixView<Real> y) {
    std::visit([&](const auto& each) { PYNCUT_DISPATCH(multiply<kind>(each, x, first, y)); },
               graph);
}

template void multiply<Product::laplacian>(const AnyGraph&, MatrixView<const float>, Index,
                                           MatrixView<float>);
template void multiply<Product::laplacian>(const AnyGraph&, MatrixView<const double>, Index,
                                           MatrixView<double>);
template void multiply<Product::attraction>(const AnyGraph&, MatrixView<const float>, Index,
                                            MatrixView<float>);
template void multiply<Product::attraction>(const AnyGraph&, MatrixView<const double>, Index,
                                            MatrixView<double>);
template void multiply<Product::affinity>(const AnyGraph&, MatrixView<const double>, Index,
                                          MatrixView<double>);

}  // namespace pyncut
