#include "regions/boundaries.hpp"

#include <unordered_map>

namespace pyncut {

std::vector<Boundary> find_boundaries(GridView<const Node> labels, const float* contours,
                                      const std::array<double, 3>& face_areas,
                                      const Context& context) {
    using Known = std::pair<std::int64_t, Index>;  // A pair of regions, and their boundary.
    std::vector<Boundary> boundaries;
    std::unordered_map<std::int64_t, Index> known;
    std::vector<Known> recent(1 << 12, {-1, 0});  // Most faces belong to a boundary met lately.
    const auto between = [&](Node a, Node b) -> Boundary& {
        const std::int64_t key = std::int64_t{std::min(a, b)} << 32 | std::max(a, b);
        Known& slot = recent[std::uint64_t(key) * 0x9E3779B97F4A7C15u >> 52];
        if (slot.first != key) {
            const auto [found, is_new] = known.try_emplace(key, std::ssize(boundaries));
            if (is_new) boundaries.push_back({a, b});
            slot = *found;
        }
        return boundaries[slot.second];
    };

    const Shape shape = labels.shape, strides{shape[1] * shape[2], shape[2], 1};
    for (Index line = 0; line < labels.n_lines(); ++line) {
        Shape at{line / shape[1], line % shape[1], 0};
        for (Index pixel = line * shape[2]; at[2] < shape[2]; ++at[2], ++pixel) {
            const Node own = labels.data[pixel];
            if (own < 0) continue;
            for (int axis = 0; axis < 3; ++axis) {
                const Node other =
                    at[axis] + 1 < shape[axis] ? labels.data[pixel + strides[axis]] : -1;
                if (other < 0 || other == own) continue;
                Boundary& boundary = between(own, other);
                boundary.strength += face_areas[axis] * contours[pixel];
                boundary.length += face_areas[axis];
            }
        }
        context.poll();
    }
    return boundaries;
}

void measure_regions(GridView<const Node> labels, MatrixView<double> measures) {
    std::ranges::fill(measures.flat(), 0.0);
    const Index rows = labels.shape[1], cols = labels.shape[2];
    for (Index line = 0; line < labels.n_lines(); ++line) {
        const Node* own = labels.line(line);
        const double plane = double(line / rows), row = double(line % rows);
        for (Index begin = 0, end = 0; begin < cols; begin = end) {
            while (end < cols && own[end] == own[begin]) ++end;
            if (own[begin] < 0) continue;
            const double run[] = {1, plane, row, (begin + end - 1) / 2.0};
            for (int k = 0; k < 4; ++k) measures[own[begin]][k] += (end - begin) * run[k];
        }
    }
    for (Index region = 0; region < measures.n_rows; ++region) {
        for (int k = 1; k < 4; ++k) measures[region][k] /= std::max(measures[region][0], 1.0);
    }
}

}  // namespace pyncut
