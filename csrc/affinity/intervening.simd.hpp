/// Interleaves the lower (`half` 0) or upper (1) halves of each four lanes of two vectors.
template <int half, std::size_t... lane>
[[gnu::always_inline]] inline Vector<float> zip(Vector<float> a, Vector<float> b,
                                                std::index_sequence<lane...>) {
    return __builtin_shufflevector(
        a, b, (lane / 4 * 4 + 2 * half + lane % 4 / 2 + lane % 2 * lanes<float>)...);
}

/// Transposes each 4 x 4 block of four vectors.
[[gnu::always_inline]] inline void transpose_fours(Vector<float> (&v)[4]) {
    constexpr auto all = std::make_index_sequence<lanes<float>>{};
    const auto a = zip<0>(v[0], v[2], all), b = zip<1>(v[0], v[2], all);
    const auto c = zip<0>(v[1], v[3], all), d = zip<1>(v[1], v[3], all);
    v[0] = zip<0>(a, c, all), v[1] = zip<1>(a, c, all);
    v[2] = zip<0>(b, d, all), v[3] = zip<1>(b, d, all);
}

/// Sets `weights[p][k]` to the least of `lines[k][i][start + p]` over i.
inline void weakest_steps(const std::vector<std::vector<const float*>>& lines, Index start,
                          MatrixView<float> weights) {
    constexpr Index run = 4 * lanes<float>;
    for (Index first = 0; first < weights.n_rows; first += run) {
        const Index n_pixels = std::min(run, weights.n_rows - first);
        for (Index k = 0; k < weights.n_cols; k += 4) {
            const Index n_lines = std::min<Index>(4, weights.n_cols - k);
            Vector<float> least[4][4];  // By stretch of the run, and by line.
#pragma GCC unroll 4
            for (int g = 0; g < 4; ++g) {
                for (auto& stretch : least) stretch[g] = Vector<float>{} + 1.0f;
                if (g >= n_lines) continue;
                for (const float* step : lines[k + g]) {
                    const float* values = step + start + first;
                    for (int v = 0; v < 4; ++v)
                        least[v][g] = minimum(least[v][g], load(values + v * lanes<float>));
                }
            }
            for (auto& stretch : least) transpose_fours(stretch);
            const auto put = [&](Index p, Index count) {
                const auto* four = reinterpret_cast<const char*>(&least[p / lanes<float>][p % 4]);
                std::memcpy(weights[first + p] + k, four + p % lanes<float> / 4 * 4 * sizeof(float),
                            count * sizeof(float));
            };
            if (n_pixels == run && n_lines == 4) {
#pragma GCC unroll 32
                for (Index p = 0; p < run; ++p) put(p, 4);
            } else {
                for (Index p = 0; p < n_pixels; ++p) put(p, n_lines);
            }
        }
    }
}
