// A forest of regression trees, as plain arrays.
#pragma once

#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

class Forest {
  public:
    /// Node i is a leaf worth `values[i]` if `children[i]` is 0. Otherwise a row goes on to node
    /// `i + children[i]` if its feature `features[i]` is at most `values[i]`, and else to the node
    /// after that. Throws unless every path from the `roots` stays within the arrays.
    Forest(std::span<const Node> roots, std::span<const Node> children,
           std::span<const Node> features, std::span<const float> values, Index n_features);

    /// Writes the trees' mean for each row.
    void predict(MatrixView<const float> rows, std::span<float> means,
                 const Context& context) const;

  private:
    /// A leaf leads to itself, so that many rows can walk in step without branches.
    struct Split {
        float threshold;
        Node feature, child;
        float value;
    };

    std::vector<Node> roots_;
    std::vector<Split> splits_;
    Index n_features_;
};

}  // namespace pyncut
