#include "bindings/common.hpp"
#include "images/intensity.hpp"
#include "images/resize.hpp"

namespace pyncut::bindings {
namespace {

template <class Value>
std::optional<Array<std::uint16_t>> normalized(const Array<Value>& image,
                                               const std::optional<Array<bool>>& mask,
                                               const Context& context) {
    const auto view = as_grid(image);
    require(!mask || as_grid(*mask).shape == view.shape, "expected one mask value per pixel");
    auto result = new_grid<std::uint16_t>(view.shape, view.n_channels);
    const auto levels = as_mutable_grid(result);
    const bool* flags = mask ? mask->data() : nullptr;
    if (!without_gil([&] { return normalize(view, flags, levels, context); })) return {};
    return result;
}

template <class Value>
Array<float> resized(const Array<Value>& values, const Shape& shape, double anchor,
                     const Context& context) {
    const auto source = as_grid(values);
    auto result =
        values.ndim() == 3 ? Array<float>(shape) : new_grid<float>(shape, source.n_channels);
    const auto target = as_mutable_grid(result);
    without_gil([&] { resize(source, anchor, target, context); });
    return result;
}

}  // namespace

void bind_images(py::module_& module) {
    module.attr("WHITE_LEVEL") = white_level;
    module.def("normalize", &normalized<std::uint8_t>);
    module.def("normalize", &normalized<std::uint16_t>);
    module.def("normalize", &normalized<float>);
    module.def("normalize", &normalized<double>);
    module.def("resize", &resized<std::uint16_t>);
    module.def("resize", &resized<float>);
}

}  // namespace pyncut::bindings
