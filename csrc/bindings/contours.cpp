#include "bindings/common.hpp"
#include "contours/convolution.hpp"
#include "contours/energy.hpp"
#include "contours/ridges.hpp"
#include "support/simd.hpp"

namespace pyncut::bindings {
namespace {

Array<float> energy(const Array<float>& image, const Context& context) {
    const auto view = as_grid(image);
    Array<float> thin(view.shape);
    float* data = thin.mutable_data();
    without_gil([&] { oriented_energy(view, data, context); });
    return thin;
}

Array<float> convolution(const Array<float>& input, const Array<float>& kernel,
                         const Array<float>& bias, const std::optional<Array<float>>& skip,
                         Index stride, Index dilation, bool upsample, bool rectify,
                         const Context& context) {
    const auto view = as_grid(input);
    const auto taps = as_grid(kernel);
    require(view.shape[0] == 1, "expected a feature map of one plane");
    require(taps.shape == Shape{taps.shape[0], taps.shape[0], view.n_channels} &&
                taps.shape[0] % 2 == 1,
            "a layer of the model does not fit its input");
    require(taps.n_channels % simd_padding == 0 && bias.size() == taps.n_channels,
            "expected padded output channels");
    require(stride > 0 && stride <= 16 && dilation > 0 && dilation <= 64,
            "a layer of the model has a bad stride or dilation");
    const Index zoom = upsample ? 2 : 1;
    auto result = new_grid<float>(
        {1, zoom * ceil_div(view.shape[1], stride), zoom * ceil_div(view.shape[2], stride)},
        taps.n_channels);
    const auto output = as_mutable_grid(result);
    require(!skip || (as_grid(*skip).shape == output.shape && skip->size() == result.size()),
            "a layer of the model does not fit its skip link");
    const Convolution layer{taps.data, bias.data(), taps.shape[0], stride,
                            dilation,  upsample,    rectify};
    const float* added = skip ? skip->data() : nullptr;
    without_gil([&] { convolve(view, layer, added, output, context); });
    return result;
}

Array<float> ridges(const Array<float>& soft, Index span, const Context& context) {
    const auto view = as_matrix(soft);
    Array<float> result({view.n_rows, view.n_cols});
    const auto thin = as_mutable_matrix(result);
    without_gil([&] { thin_ridges(view, span, thin, context); });
    return result;
}

}  // namespace

void bind_contours(py::module_& module) {
    module.def("oriented_energy", &energy);
    module.def("convolve", &convolution);
    module.def("thin_ridges", &ridges);
}

}  // namespace pyncut::bindings
