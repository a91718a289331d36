// How well the regions of one label image agree with those of another.
#pragma once

#include <vector>

#include "support/views.hpp"

namespace pyncut {

/// A label image as runs of equal pixels. Comparing two costs their runs, not their pixels.
class LabelRuns {
  public:
    /// Labels lie in [0, labels.size()]. They need not all be in use.
    explicit LabelRuns(std::span<const Node> labels);

    struct Agreement {
        /// For each label of the truth: its area times its best intersection over union.
        std::vector<double> covered;
        double rand_index;
        double variation_of_information;  // In bits.
    };

    Agreement compare(const LabelRuns& truth) const;

  private:
    struct Run {
        Node end;
        Node label;
    };

    std::vector<Run> runs_;
    std::vector<Node> areas_;
};

}  // namespace pyncut
