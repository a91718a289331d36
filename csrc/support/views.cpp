#include "support/views.hpp"

#include <sys/mman.h>

#include <new>

namespace pyncut {

void* allocate(std::size_t n_bytes) {
    constexpr std::size_t huge_page = std::size_t{1} << 21;
    const bool large = n_bytes >= huge_page;
    void* data = nullptr;
    if (posix_memalign(&data, large ? huge_page : 64, std::max<std::size_t>(n_bytes, 1)) != 0) {
        throw std::bad_alloc();
    }
#ifdef MADV_HUGEPAGE
    // Faulting a block in by 4 KB pages costs several times more than filling it.
    if (large) madvise(data, n_bytes, MADV_HUGEPAGE);
#endif
    return data;
}

}  // namespace pyncut
