// Which seeds are nearest, along the links of a graph or within the regions of a grid.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Writes the nearest few labels of each node, nearest first, with the lengths of their shortest
/// paths. `seeds` has a label or -1 for each node. Where too few labels can be reached, rows end
/// in -1 and infinity. The cost does not depend on the number of labels.
void nearest_labels(MatrixView<const Node> pairs, const double* lengths, const Node* seeds,
                    MatrixView<Node> labels, MatrixView<double> distances, const Context& context);

/// Gives each pixel the label of the seed that is the fewest steps away within its region, or -1.
/// Seed i lies at the flat index `places[i]`. Of several at one place, the first counts.
void spread_seeds(GridView<const Node> regions, std::span<const Index> places, const Node* labels,
                  Node* spread, const Context& context);

}  // namespace pyncut
