#include "spectral/tall.hpp"

#define PYNCUT_KERNELS "spectral/tall.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {

template <class Real>
void add_gram(MatrixView<const Real> a, MatrixView<const Real> b, double* sums, Index stride) {
    PYNCUT_DISPATCH(add_gram(a, b, sums, stride));
}

template <class Real>
void combine(MatrixView<const Real> a, const Real* coefficients, MatrixView<Real> out,
             bool accumulate) {
    PYNCUT_DISPATCH(combine(a, coefficients, out, accumulate));
}

template void add_gram(MatrixView<const float>, MatrixView<const float>, double*, Index);
template void add_gram(MatrixView<const double>, MatrixView<const double>, double*, Index);
template void combine(MatrixView<const float>, const float*, MatrixView<float>, bool);
template void combine(MatrixView<const double>, const double*, MatrixView<double>, bool);

}  // namespace pyncut
