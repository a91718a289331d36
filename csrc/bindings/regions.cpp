#include "bindings/common.hpp"
#include "regions/basins.hpp"
#include "regions/merging.hpp"
#include "regions/nearest.hpp"
#include "regions/snapping.hpp"
#include "support/disjoint_sets.hpp"

namespace pyncut::bindings {
namespace {

/// One more than the largest label, checking that none is below `lowest`.
Node count_labels(const Array<Node>& labels, Node lowest = -1) {
    require(as_grid(labels).n_channels == 1, "expected one label per pixel");
    const auto values = as_span(labels);
    const auto [least, most] = without_gil([&] { return std::ranges::minmax(values); });
    require(least >= lowest && most < labels.size(), "expected labels within range");
    return most + 1;
}

MatrixView<const Node> as_pairs(const Array<Node>& pairs, Node n_regions) {
    const auto view = as_matrix(pairs);
    const auto known = [&](Node region) { return region >= 0 && region < n_regions; };
    require(view.n_cols == 2 && std::ranges::all_of(view.flat(), known),
            "expected pairs of regions");
    return view;
}

std::vector<Merge> as_merges(const Array<Node>& pairs, Node n_regions) {
    const auto view = as_pairs(pairs, n_regions);
    std::vector<Merge> merges;
    for (Index i = 0; i < view.n_rows; ++i) merges.push_back({view[i][0], view[i][1], 0.0f});
    return merges;
}

Array<Node> basins(const Array<float>& elevation, const Array<Node>& classes, float dam_height,
                   const Context& context) {
    const auto view = as_grid(elevation);
    require(as_grid(classes).shape == view.shape, "expected one class per pixel");
    Array<Node> labels(view.shape);
    Node* data = labels.mutable_data();
    without_gil([&] { watershed(view, classes.data(), dam_height, data, context); });
    return labels;
}

Array<Node> pieces_of(const Array<Node>& classes, const Context& context) {
    const auto view = as_grid(classes);
    require(view.n_channels == 1, "expected one class per pixel");
    Array<Node> labels(view.shape);
    Node* data = labels.mutable_data();
    without_gil([&] { connected_pieces(view, data, context); });
    return labels;
}

Array<double> means_of(const Array<Node>& labels, const Array<float>& values) {
    const auto view = as_grid(values);
    require(as_grid(labels).shape == view.shape, "expected one label per pixel");
    Array<double> result({Index{count_labels(labels)}, view.n_channels});
    const auto means = as_mutable_matrix(result);
    without_gil(
        [&] { region_means(labels.data(), {view.data, view.n_pixels(), view.n_channels}, means); });
    return result;
}

Array<double> measures_of(const Array<Node>& labels) {
    Array<double> result({Index{count_labels(labels)}, Index{4}});
    const auto view = as_grid(labels);
    const auto measures = as_mutable_matrix(result);
    without_gil([&] { measure_regions(view, measures); });
    return result;
}

py::tuple boundaries_of(const Array<Node>& labels, const Array<float>& contours,
                        const std::array<double, 3>& face_areas, const Context& context) {
    const auto view = as_grid(labels);
    require(as_grid(contours).shape == view.shape, "expected one contour value per pixel");
    const auto boundaries =
        without_gil([&] { return find_boundaries(view, contours.data(), face_areas, context); });
    std::vector<Node> pairs;
    std::vector<double> strengths, lengths;
    for (const Boundary& boundary : boundaries) {
        pairs.insert(pairs.end(), {boundary.first, boundary.second});
        strengths.push_back(boundary.strength);
        lengths.push_back(boundary.length);
    }
    return py::make_tuple(to_array(pairs).reshape({std::ssize(boundaries), Index{2}}),
                          to_array(strengths), to_array(lengths));
}

py::tuple merged(const Array<Node>& touching, const Array<double>& strengths,
                 const Array<double>& lengths, const Array<double>& areas,
                 const std::vector<std::tuple<Array<double>, double, double>>& cues,
                 double size_scale, double size_power, double speck_area, const Context& context) {
    const auto n_regions = Node(areas.size());
    const auto ends = as_pairs(touching, n_regions);
    require(strengths.size() == ends.n_rows && lengths.size() == ends.n_rows,
            "expected one strength and length per boundary");
    std::vector<Boundary> boundaries;
    for (Index i = 0; i < ends.n_rows; ++i)
        boundaries.push_back({ends[i][0], ends[i][1], strengths.data()[i], lengths.data()[i]});
    MergeRule rule{{}, size_scale, size_power, speck_area};
    for (const auto& [means, floor, power] : cues) {
        require(as_matrix(means).n_rows == n_regions, "expected one mean per region");
        rule.cues.push_back({as_matrix(means), floor, power});
    }
    const auto merges = without_gil(
        [&] { return merge_regions(std::move(boundaries), as_span(areas), rule, context); });
    std::vector<Node> pairs;
    std::vector<float> levels;
    for (const Merge& merge : merges) {
        pairs.insert(pairs.end(), {merge.first, merge.second});
        levels.push_back(merge.level);
    }
    return py::make_tuple(to_array(pairs).reshape({std::ssize(merges), Index{2}}),
                          to_array(levels));
}

Array<Node> joined(const Array<Node>& pairs, Node n_regions) {
    DisjointSets sets(n_regions);
    for (const Merge& merge : as_merges(pairs, n_regions)) sets.join(merge.first, merge.second);
    Array<Node> labels(n_regions);
    sets.number(as_mutable_span(labels));
    return labels;
}

Array<float> drawn(const Array<Node>& labels, const Array<Node>& pairs, const Array<float>& levels,
                   const Context& context) {
    const auto view = as_grid(labels);
    const Node n_regions = count_labels(labels, 0);
    auto merges = as_merges(pairs, n_regions);
    require(levels.size() == std::ssize(merges), "expected one level per merge");
    for (Index i = 0; i < levels.size(); ++i) merges[i].level = levels.data()[i];
    Array<float> result(view.shape);
    float* data = result.mutable_data();
    without_gil([&] { draw_levels(view, n_regions, merges, data, context); });
    return result;
}

Array<Node> snapped(const Array<Node>& labels, const Array<float>& colours,
                    const Array<std::uint16_t>& levels, const std::optional<Array<bool>>& mask,
                    double most_absorbed, const Context& context) {
    const auto small = as_grid(labels);
    const auto colour_view = as_grid(colours);
    const auto large = as_grid(levels);
    require(colour_view.shape == small.shape && colour_view.n_channels == large.n_channels,
            "expected one colour per label");
    require(!mask || as_grid(*mask).shape == large.shape, "expected one mask value per pixel");
    require(std::ranges::equal(small.shape, large.shape, std::less_equal{}),
            "expected a grid at least as large");
    const Node n_labels = count_labels(labels);
    Array<Node> result(large.shape);
    const auto view = as_mutable_grid(result);
    const bool* flags = mask ? mask->data() : nullptr;
    without_gil([&] {
        snap_labels(small, colour_view, large, flags, view.data, context);
        absorb_fragments(view, n_labels, most_absorbed, context);
    });
    return result;
}

py::tuple nearest(const Array<Node>& pairs, const Array<double>& lengths, const Array<Node>& seeds,
                  Index n_nearest, const Context& context) {
    const auto ends = as_pairs(pairs, Node(seeds.size()));
    require(lengths.size() == ends.n_rows, "expected one length per pair");
    require(n_nearest > 0, "expected at least one label for each node");
    Array<Node> labels({Index{seeds.size()}, n_nearest});
    Array<double> distances({Index{seeds.size()}, n_nearest});
    const auto label_view = as_mutable_matrix(labels);
    const auto distance_view = as_mutable_matrix(distances);
    without_gil([&] {
        nearest_labels(ends, lengths.data(), seeds.data(), label_view, distance_view, context);
    });
    return py::make_tuple(labels, distances);
}

Array<Node> spread(const Array<Node>& regions, const Array<Index>& places,
                   const Array<Node>& labels, const Context& context) {
    const auto view = as_grid(regions);
    const auto inside = [&](Index place) { return place >= 0 && place < view.n_pixels(); };
    require(places.size() == labels.size() && std::ranges::all_of(as_span(places), inside),
            "expected one place on the grid per label");
    Array<Node> result(view.shape);
    Node* data = result.mutable_data();
    without_gil([&] { spread_seeds(view, as_span(places), labels.data(), data, context); });
    return result;
}

}  // namespace

void bind_regions(py::module_& module) {
    module.def("watershed", &basins);
    module.def("connected_pieces", &pieces_of);
    module.def("region_means", &means_of);
    module.def("measure_regions", &measures_of);
    module.def("find_boundaries", &boundaries_of);
    module.def("nearest_labels", &nearest);
    module.def("spread_seeds", &spread);
    module.def("merge_regions", &merged);
    module.def("join_regions", &joined);
    module.def("draw_levels", &drawn);
    module.def("snap_labels", &snapped);
}

}  // namespace pyncut::bindings
