// The native vector of the instruction set being compiled; see for_each_isa.hpp.

template <class T>
struct VectorOf {
    typedef T type __attribute__((vector_size(vector_bytes)));
};

template <class T>
using Vector = typename VectorOf<T>::type;

template <class T>
constexpr Index lanes = vector_bytes / sizeof(T);

template <class T>
[[gnu::always_inline]] inline Vector<T> load(const T* source) {
    Vector<T> value;
    std::memcpy(&value, source, sizeof value);
    return value;
}

template <class T>
[[gnu::always_inline]] inline void store(T* target, Vector<T> value) {
    std::memcpy(target, &value, sizeof value);
}

template <class V>
[[gnu::always_inline]] inline V minimum(V a, V b) {
    return a < b ? a : b;
}

template <class V>
[[gnu::always_inline]] inline V maximum(V a, V b) {
    return a > b ? a : b;
}

/// Covers columns [first, width) with strips of `Most` vectors, then narrower ones, by calling
/// `Kernel::template strip<n_vectors>(first_column, arguments...)`. A strip's width is known to
/// the compiler, so its sums stay in registers.
template <class Kernel, class T, int Most, class... Arguments>
inline void for_each_strip(Index first, Index width, const Arguments&... arguments) {
    for (; first + Most * lanes<T> <= width; first += Most * lanes<T>) {
        Kernel::template strip<Most>(first, arguments...);
    }
    if constexpr (Most > 1) for_each_strip<Kernel, T, Most - 1>(first, width, arguments...);
}
