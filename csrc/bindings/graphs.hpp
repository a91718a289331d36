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

}  // namespace pyncut::bindings
