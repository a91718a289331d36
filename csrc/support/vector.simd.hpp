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
    // A strip of one vector has too few sums to hide their latency, so none is left over
    // needlessly.
    for (Index left; (left = (width - first) / lanes<T>) >= Most && (Most < 3 || left != Most + 1);
         first += Most * lanes<T>) {
        Kernel::template strip<Most>(first, arguments...);
    }
    if constexpr (Most > 1) for_each_strip<Kernel, T, Most - 1>(first, width, arguments...);
}

// A tile is a small matrix held in registers: the heart of every product and convolution.

template <class T, int n_rows, int n_vectors>
[[gnu::always_inline]] inline void load_tile(Vector<T> (&tile)[n_rows][n_vectors], const T* source,
                                             Index stride) {
#pragma GCC unroll 12
    for (int i = 0; i < n_rows * n_vectors; ++i) {
        const int row = i / n_vectors, v = i % n_vectors;
        tile[row][v] = load(source + row * stride + v * lanes<T>);
    }
}

template <class T, int n_rows, int n_vectors>
[[gnu::always_inline]] inline void store_tile(const Vector<T> (&tile)[n_rows][n_vectors], T* target,
                                              Index stride) {
#pragma GCC unroll 12
    for (int i = 0; i < n_rows * n_vectors; ++i) {
        const int row = i / n_vectors, v = i % n_vectors;
        store(target + row * stride + v * lanes<T>, tile[row][v]);
    }
}

/// Adds the outer product of `column`, whose entries are `stride` apart, and `row`.
template <class T, int n_rows, int n_vectors>
[[gnu::always_inline]] inline void add_outer(Vector<T> (&tile)[n_rows][n_vectors], const T* column,
                                             Index stride, const T* row) {
#pragma GCC unroll 12
    for (int i = 0; i < n_rows * n_vectors; ++i) {
        const int r = i / n_vectors, v = i % n_vectors;
        tile[r][v] += column[r * stride] * load(row + v * lanes<T>);
    }
}
