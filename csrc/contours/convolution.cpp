#include "contours/convolution.hpp"

#include "support/parallel.hpp"

namespace pyncut {
constexpr int tile_pixels = 6;  // With two vectors each, these fill 12 of AVX2's 16 registers.
}

#define PYNCUT_KERNELS "contours/convolution.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {

void convolve(GridView<const float> input, const Convolution& layer, const float* skip,
              GridView<float> output, const Context& context) {
    const Index zoom = layer.upsample ? 2 : 1, reach = layer.dilation * (layer.size / 2);
    const Index n_in = input.n_channels, n_out = output.n_channels;
    const Index cols = round_up(output.shape[2] / zoom, tile_pixels);
    parallel_for(output.shape[1] / zoom, 4, context, [&](Index begin, Index end) {
        // The input under these rows, copied into a frame of zeros.
        const Index top = begin * layer.stride - reach, width = cols * layer.stride + 2 * reach;
        const Matrix<float> framed((end - begin - 1) * layer.stride + 2 * reach + 1, width * n_in,
                                   0.0f);
        for (Index row = std::max<Index>(top, 0);
             row < std::min(top + framed.n_rows, input.shape[1]); ++row) {
            std::copy(input.line(row), input.line(row + 1), framed[row - top] + reach * n_in);
        }
        const Matrix<float> sums(cols, n_out);
        for (Index row = begin; row < end; ++row) {
            const GridView<const float> window{
                framed[(row - begin) * layer.stride], {1, 2 * reach + 1, width}, n_in};
            PYNCUT_DISPATCH(convolve_row(layer, window, sums));
            for (Index line = row * zoom; line < (row + 1) * zoom; ++line) {
                const float* added = skip ? skip + (output.line(line) - output.data) : nullptr;
                PYNCUT_DISPATCH(
                    finish_row(layer, sums, added, {output.line(line), output.shape[2], n_out}));
            }
        }
    });
}

}  // namespace pyncut
