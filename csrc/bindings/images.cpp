#include "bindings/common.hpp"
#include "images/intensity.hpp"
#include "images/palette.hpp"
#include "images/resize.hpp"
#include "images/thin.hpp"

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

std::optional<py::tuple> lifted(const Array<std::uint16_t>& levels,
                                const std::optional<Array<bool>>& mask, const Shape& reach,
                                const Context& context) {
    const auto view = as_grid(levels);
    require(!mask || as_grid(*mask).shape == view.shape, "expected one mask value per pixel");
    require(std::ranges::min(reach) >= 0, "expected a reach that is not negative");
    Array<std::uint8_t> kinds(view.shape);
    auto ground = new_grid<std::uint16_t>(view.shape, view.n_channels);
    const bool* flags = mask ? mask->data() : nullptr;
    std::uint8_t* kind_data = kinds.mutable_data();
    std::uint16_t* ground_data = ground.mutable_data();
    if (!without_gil(
            [&] { return lift_thin(view, flags, reach, kind_data, ground_data, context); }))
        return {};
    return py::make_tuple(kinds, ground);
}

Array<Node> quantized(const Array<float>& colours, Index most_shades, const Context& context) {
    const auto view = as_matrix(colours);
    Array<Node> shades(view.n_rows);
    Node* data = shades.mutable_data();
    without_gil([&] { quantize(view, most_shades, data, context); });
    return shades;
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
    module.def("lift_thin", &lifted);
    module.def("quantize", &quantized);
}

}  // namespace pyncut::bindings
