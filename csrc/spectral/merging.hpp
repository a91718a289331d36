// Merging groups of a signed graph for as long as they attract more than they repel.
#pragma once

#include "spectral/guided.hpp"
#include "spectral/multigrid.hpp"

namespace pyncut {

/// The chain of ever coarser groups. It follows the solver's levels while they are large, and then
/// contracts the strongest link first.
class Merging {
  public:
    /// `levels` are those of `problem`, or null. At least `n_least` pieces remain. Two stay apart
    /// unless their link exceeds `least_share` of the lesser volume.
    Merging(const GuidedLaplacian& problem, const Levels* levels, Index n_least, double least_share,
            const Context& context);

    /// Each node's piece.
    std::vector<Node> pieces() const;

    /// Labels for a signed cut that owe nothing to its eigenvectors. Each repelled item has a low
    /// mode of its own, so a few of those see only a few items. This gives the pieces the classes
    /// that they repel least, and moves ever smaller groups on the way back to the nodes.
    std::vector<Node> labels(Index n_classes, const Context& context) const;

  private:
    std::vector<const GuidedLaplacian*> chain_;
    std::vector<std::span<const Node>> groups_;  // From each of `chain_` to the next.
    std::deque<Coarsening> own_;
};

}  // namespace pyncut
