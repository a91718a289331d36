// One layer of the contour network. Feature maps are grids of one plane.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

struct Convolution {
    const float* kernel;  // (size, size, channels in, channels out), the last padded for SIMD.
    const float* bias;
    Index size, stride, dilation;
    bool upsample, rectify;
};

/// Sets `output` to `relu(convolve(input) + skip)`, with zeros beyond the input's border.
/// `skip` is null or has the shape of `output`.
void convolve(GridView<const float> input, const Convolution& layer, const float* skip,
              GridView<float> output, const Context& context);

}  // namespace pyncut
