#include "support/simd.hpp"

#include <atomic>

namespace pyncut {
namespace {

bool avx2_supported() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

std::atomic<bool> use_avx2 = avx2_supported();

}  // namespace

std::vector<std::string> simd_paths() {
    if (avx2_supported()) return {"baseline", "avx2"};
    return {"baseline"};
}

std::string simd_path() { return use_avx2 ? "avx2" : "baseline"; }

void select_simd_path(const std::string& name) {
    const auto paths = simd_paths();
    if (std::ranges::find(paths, name) == paths.end()) {
        throw std::invalid_argument("this processor has no SIMD path named '" + name + "'");
    }
    use_avx2 = name == "avx2";
}

bool avx2_selected() { return use_avx2.load(std::memory_order_relaxed); }

}  // namespace pyncut
