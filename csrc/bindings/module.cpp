#include "bindings/common.hpp"

PYBIND11_MODULE(_core, module) {
    using namespace pyncut::bindings;
    module.doc() = "The compiled kernels of pyncut. Not a public interface.";
    bind_support(module);
    bind_images(module);
    bind_contours(module);
    bind_graphs(module);
    bind_spectral(module);
    bind_flow(module);
    bind_regions(module);
    bind_proposals(module);
    bind_metrics(module);
    bind_masks(module);
    bind_neighbours(module);
}
