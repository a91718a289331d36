struct ConvolutionRow {
    /// `window` starts at the top-left tap of the row's first pixel.
    template <int n_vectors>
    static void strip(Index channel, const Convolution& layer, GridView<const float> window,
                      MatrixView<float> out) {
        const Index n_in = window.n_channels, n_out = out.n_cols, pixel_step = layer.stride * n_in;
        for (Index col = 0; col < out.n_rows; col += tile_pixels) {
            Vector<float> tile[tile_pixels][n_vectors];
            load_tile<float>(tile, layer.bias + channel, 0);
            const float* weights = layer.kernel + channel;
            for (Index r = 0; r < layer.size; ++r) {
                for (Index c = 0; c < layer.size; ++c) {
                    const float* values = window.line(r * layer.dilation) + col * pixel_step +
                                          c * layer.dilation * n_in;
                    for (Index i = 0; i < n_in; ++i, weights += n_out)
                        add_outer<float>(tile, values + i, pixel_step, weights);
                }
            }
            store_tile<float>(tile, out[col] + channel, n_out);
        }
    }
};

inline void convolve_row(const Convolution& layer, GridView<const float> window,
                         MatrixView<float> out) {
    for_each_strip<ConvolutionRow, float, 2>(0, out.n_cols, layer, window, out);
}

/// Writes one row of the output from the row of `sums` that covers it.
inline void finish_row(const Convolution& layer, MatrixView<const float> sums, const float* skip,
                       MatrixView<float> out) {
    for (Index col = 0; col < out.n_rows; ++col) {
        for (Index i = 0; i < out.n_cols; i += lanes<float>) {
            auto value = load(sums[col >> layer.upsample] + i);
            if (skip) value += load(skip + col * out.n_cols + i);
            store(out[col] + i, layer.rectify ? maximum(value, Vector<float>{}) : value);
        }
    }
}
