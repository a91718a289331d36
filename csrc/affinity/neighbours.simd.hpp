/// Whether any distance in the tile is below the bound of its row.
template <int n_rows, int n_vectors>
[[gnu::always_inline]] inline bool any_below(const Vector<float> (&tile)[n_rows][n_vectors],
                                             const float* bounds) {
    auto below = tile[0][0] < bounds[0];
#pragma GCC unroll 8
    for (int i = 1; i < n_rows * n_vectors; ++i)
        below |= tile[i / n_vectors][i % n_vectors] < bounds[i / n_vectors];
    std::uint64_t words[vector_bytes / 8], any = 0;
    std::memcpy(words, &below, sizeof words);
    for (const auto word : words) any |= word;
    return any != 0;
}

/// Offers the points of one strip to those of another. Sums of squared differences are exact for
/// duplicates and for tight clusters far from the origin, where a matrix product would cancel, and
/// they only grow, so that a hopeless tile can be dropped early.
void compare(const float* queries, const float* candidates, Index n_dims, Index first_query,
             Index first_candidate, Shortlists& lists) {
    constexpr Index width = 2 * lanes<float>;
    for (Index row = 0; row < strip_width; row += 4) {
        const float* bounds = lists.bounds(first_query + row);
        for (Index col = 0; col < strip_width; col += width) {
            Vector<float> tile[4][2] = {};
            bool hopeful = true;
            for (Index dim = 0; dim < n_dims && hopeful;) {
                for (const Index end = std::min(n_dims, dim + 28); dim < end; ++dim) {
#pragma GCC unroll 8
                    for (int i = 0; i < 8; ++i) {
                        const auto step =
                            load(candidates + dim * strip_width + col + i % 2 * lanes<float>) -
                            queries[dim * strip_width + row + i / 2];
                        tile[i / 2][i % 2] += step * step;
                    }
                }
                hopeful = any_below(tile, bounds);
            }
            if (!hopeful) continue;
            float squares[4][width];
            store_tile<float>(tile, squares[0], width);
            for (Index r = 0; r < 4; ++r) {
                unsigned hits = 0;
                for (int c = 0; c < width; ++c) hits |= squares[r][c] < bounds[r] ? 1u << c : 0;
                for (; hits != 0; hits &= hits - 1) {
                    const int c = std::countr_zero(hits);
                    lists.offer(first_query + row + r, first_candidate + col + c, squares[r][c]);
                }
            }
        }
    }
}
