// Compiles the file named by PYNCUT_KERNELS once per instruction set, each copy in a namespace of
// its own, after vector.simd.hpp. PYNCUT_DISPATCH calls the selected copy.
//
// A kernel file (*.simd.hpp) includes nothing: whatever it needs comes before this header, and is
// so compiled for the baseline. No shared inline function can then carry AVX2 code to a processor
// without it. The baseline's 16-byte vectors are SSE2 on x86-64 and NEON on Arm.

#include "support/simd.hpp"

namespace pyncut::baseline {
namespace {
constexpr Index vector_bytes = 16;
#include "support/vector.simd.hpp"
#include PYNCUT_KERNELS
}  // namespace
}  // namespace pyncut::baseline

#if defined(__x86_64__)
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

namespace pyncut::avx2 {
namespace {
constexpr Index vector_bytes = 32;
#include "support/vector.simd.hpp"
#include PYNCUT_KERNELS
}  // namespace
}  // namespace pyncut::avx2

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

#undef PYNCUT_KERNELS
