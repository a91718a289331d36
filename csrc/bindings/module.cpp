#include "bindings/common.hpp"

PYBIND11_MODULE(_core, module) {
    using namespace pyncut::bindings;
    module.doc() = "The compiled kernels of pyncut. Not a public interface.";
    bind_support(module);
    bind_metrics(module);
}
