// Dividing a grid into connected pieces. Pixels are neighbours when they share a face.
#pragma once

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// The watershed: each pixel joins its lowest neighbour, and flat ground stays together.
/// Writes labels from 0, and returns their count. Borders between classes are dams that water
/// crosses only from above `dam_height`. Pixels of a negative class get the label -1.
Node watershed(GridView<const float> elevation, const Node* classes, float dam_height, Node* labels,
               const Context& context);

/// Numbers the connected pieces of each class from 0. Pixels of a negative class get -1.
void connected_pieces(GridView<const Node> classes, Node* labels, const Context& context);

/// Makes every label one connected piece: the label's largest, while its other pieces go to
/// their neighbours. A piece that has none, because negative labels surround it, stays, and
/// so does one of more than `most_absorbed` pixels.
void absorb_fragments(GridView<Node> labels, Node n_labels, double most_absorbed,
                      const Context& context);

}  // namespace pyncut
