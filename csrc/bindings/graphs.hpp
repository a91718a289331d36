#pragma once

#include "bindings/common.hpp"
#include "graphs/graph.hpp"

namespace pyncut::bindings {

/// A graph, with the arrays that it views.
struct Graph {
    AnyGraph view;
    Index size;
    py::tuple arrays;
};

/// Views `size` labels from `least` up to, but not including, `n_labels`.
inline std::span<const Node> as_labels(const Array<Node>& array, Index size, Index n_labels,
                                       Node least = 0) {
    const auto labels = as_span(array);
    const auto in_range = [&](Node label) { return label >= least && label < n_labels; };
    require(array.size() == size && std::ranges::all_of(labels, in_range),
            "expected labels in range");
    return labels;
}

}  // namespace pyncut::bindings
