// The choice of instruction set. See for_each_isa.hpp for how a kernel is written.
#pragma once

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "support/views.hpp"

namespace pyncut {

/// The instruction sets that this processor runs, the best last.
std::vector<std::string> simd_paths();

/// The one in use: the best, unless `select_simd_path` chose another.
std::string simd_path();
void select_simd_path(const std::string& name);

bool avx2_selected();

/// Rows whose length is a multiple of this are whole vectors on every path.
constexpr Index simd_padding = 8;

}  // namespace pyncut

/// Evaluates `call`, a call of a kernel, with the selected copy of that kernel.
#if defined(__x86_64__)
#define PYNCUT_DISPATCH(...) (avx2_selected() ? avx2::__VA_ARGS__ : baseline::__VA_ARGS__)
#else
#define PYNCUT_DISPATCH(...) (baseline::__VA_ARGS__)
#endif
