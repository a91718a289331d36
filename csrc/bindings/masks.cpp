#include "bindings/common.hpp"
#include "masks/coco.hpp"
#include "masks/overlaps.hpp"
#include "masks/refinement.hpp"

namespace pyncut::bindings {
namespace {

/// A checked MaskSet, with the arrays that it views. Python makes them read-only.
struct HeldMasks {
    HeldMasks(Index n_rows, Index n_cols, Array<Node> run_starts, Array<Node> run_regions,
              Array<Word> bits)
        : starts(std::move(run_starts)),
          regions(std::move(run_regions)),
          members(std::move(bits)),
          set{n_rows, n_cols, as_span(starts), as_span(regions), as_matrix(members)} {
        set.check();
    }

    Array<Node> starts, regions;
    Array<Word> members;
    MaskSet set;
};

template <class T>
py::tuple find_runs(const Array<T>& image) {
    const auto view = as_matrix(image);
    const Runs runs = without_gil([&] { return column_runs(view); });
    return py::make_tuple(to_array(runs.starts), to_array(runs.values));
}

py::tuple refine(const std::vector<Array<Node>>& masks, Index n_pixels,
                 const py::function& check_bytes, const Context& context) {
    std::vector<std::span<const Node>> edges;
    for (const auto& mask : masks) edges.push_back(as_span(mask));
    const auto found = without_gil([&] { return Refinement(std::move(edges), n_pixels, context); });
    check_bytes(found.n_masks() * found.n_words() * Index{sizeof(Word)});
    Array<Word> members({found.n_masks(), found.n_words()});
    const auto view = as_mutable_matrix(members);
    without_gil([&] { found.write_members(view, context); });
    return py::make_tuple(to_array(found.runs().starts), to_array(found.runs().values), members);
}

py::object paint(const HeldMasks& masks, Index mask) {
    Array<bool> image({masks.set.n_rows, masks.set.n_cols});
    const MatrixView<std::uint8_t> view{reinterpret_cast<std::uint8_t*>(image.mutable_data()),
                                        masks.set.n_rows, masks.set.n_cols};
    without_gil([&] { paint_mask(masks.set, mask, view); });
    return image;
}

Array<std::int64_t> boxes(const HeldMasks& masks, const Context& context) {
    Array<std::int64_t> result({masks.set.n_masks(), Index{4}});
    const auto view = as_mutable_matrix(result);
    without_gil([&] { mask_boxes(masks.set, view, context); });
    return result;
}

Array<std::int64_t> areas(const HeldMasks& masks, const Array<Node>& ignored,
                          const Context& context) {
    const auto edges = as_span(ignored);
    return to_array(without_gil([&] { return mask_areas(masks.set, edges, context); }));
}

Array<double> iou(const HeldMasks& first, const HeldMasks& second, const Array<Node>& ignored,
                  const Context& context) {
    Array<double> result({first.set.n_masks(), second.set.n_masks()});
    const auto view = as_mutable_matrix(result);
    const auto edges = as_span(ignored);
    without_gil([&] { mask_iou(first.set, second.set, edges, view, context); });
    return result;
}

std::vector<std::string> encode(const HeldMasks& masks, const Context& context) {
    return without_gil([&] { return encode_counts(masks.set, context); });
}

Array<Node> rasterize(const std::vector<std::vector<double>>& polygons, Index n_rows,
                      Index n_cols) {
    return to_array(without_gil([&] { return polygon_edges(polygons, n_rows, n_cols); }));
}

}  // namespace

void bind_masks(py::module_& module) {
    py::class_<HeldMasks>(module, "MaskSet")
        .def(py::init<Index, Index, Array<Node>, Array<Node>, Array<Word>>())
        .def("paint", &paint)
        .def("boxes", &boxes)
        .def("areas", &areas)
        .def("iou", &iou)
        .def("encode_counts", &encode);
    module.def("column_runs", &find_runs<std::uint8_t>);
    module.def("column_runs", &find_runs<Node>);
    module.def("refine_masks", &refine);
    module.def("decode_counts",
               [](std::string_view text) { return to_array(decode_counts(text)); });
    module.def("polygon_edges", &rasterize);
}

}  // namespace pyncut::bindings
