#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Yu and Shi's (2003) discretization: the labels whose indicator vectors are nearest to some
/// rotation of the first `n_classes` columns, after each row is scaled to unit length.
///
/// The search is local, so it is started several times on a sample of the rows. Returns the
/// labels of the best `n_candidates` distinct outcomes, best first. No class is empty.
std::vector<std::vector<Node>> rotate_to_labels(MatrixView<const double> vectors, Index n_classes,
                                                Index n_candidates, std::uint64_t seed,
                                                const Context& context);

}  // namespace pyncut
