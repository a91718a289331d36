/// Sets `weights[p][k]` to the least of `lines[k][i][start + p]` over i.
inline void weakest_steps(const std::vector<std::vector<const float*>>& lines, Index start,
                          MatrixView<float> weights) {
    constexpr Index run = 4 * lanes<float>, group = 8;
    for (Index first = 0; first < weights.n_rows; first += run) {
        const Index n_pixels = std::min(run, weights.n_rows - first);
        for (Index k = 0; k < weights.n_cols; k += group) {
            const Index n_lines = std::min(group, weights.n_cols - k);
            float values[group][run];
            for (Index g = 0; g < n_lines; ++g) {
                Vector<float> least[1][4];
                for (auto& each : least[0]) each = Vector<float>{} + 1.0f;
                for (const float* step : lines[k + g]) {
                    for (int v = 0; v < 4; ++v) {
                        least[0][v] =
                            minimum(least[0][v], load(step + start + first + v * lanes<float>));
                    }
                }
                store_tile<float>(least, values[g], run);
            }
            for (Index p = 0; p < n_pixels; ++p) {
                for (Index g = 0; g < n_lines; ++g) weights[first + p][k + g] = values[g][p];
            }
        }
    }
}
