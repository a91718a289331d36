#include "bindings/common.hpp"
#include "metrics/boundaries.hpp"
#include "metrics/regions.hpp"
#include "metrics/thinning.hpp"

namespace pyncut::bindings {
namespace {

using PixelArrays = std::vector<Array<Node>>;

std::vector<PixelSpan> as_spans(const PixelArrays& arrays) {
    std::vector<PixelSpan> spans;
    for (const auto& array : arrays) spans.push_back(as_span(array));
    return spans;
}

PixelArrays list_pixels(const Array<double>& strength, const Array<double>& thresholds, bool thin,
                        const Context& context) {
    const auto map = as_matrix(strength);
    const auto steps = as_span(thresholds);
    const auto levels = without_gil([&] { return boundary_pixels(map, steps, thin, context); });
    PixelArrays arrays;
    for (const PixelList& level : levels) arrays.push_back(to_array(level));
    return arrays;
}

py::tuple match(const PixelArrays& levels, const PixelArrays& truths, Index n_rows, Index n_cols,
                double max_distance, const Context& context) {
    const auto detected = as_spans(levels), drawn = as_spans(truths);
    const auto counts = without_gil(
        [&] { return match_boundaries(detected, drawn, n_rows, n_cols, max_distance, context); });
    return py::make_tuple(to_array(counts.detected), to_array(counts.truth));
}

LabelRuns make_runs(const Array<Node>& labels) {
    const auto flat = as_span(labels);
    return without_gil([&] { return LabelRuns(flat); });
}

py::tuple compare(const LabelRuns& regions, const LabelRuns& truth) {
    const auto result = without_gil([&] { return regions.compare(truth); });
    return py::make_tuple(to_array(result.covered), result.rand_index,
                          result.variation_of_information);
}

}  // namespace

void bind_metrics(py::module_& module) {
    module.def("boundary_pixels", &list_pixels);
    module.def("match_boundaries", &match);
    py::class_<LabelRuns>(module, "LabelRuns").def(py::init(&make_runs)).def("compare", &compare);
}

}  // namespace pyncut::bindings
