// From separate masks to a MaskSet, whose regions are the classes of pixels that no mask separates.
#pragma once

#include "masks/mask_set.hpp"

namespace pyncut {

/// Finds the regions first, so that the caller can tell the size of `members` before it is made.
class Refinement {
  public:
    /// Each mask's edges lie in [0, n_pixels]. They must outlive this object.
    Refinement(std::vector<std::span<const Node>> masks, Index n_pixels, const Context& context);

    const Runs& runs() const { return runs_; }
    Index n_masks() const { return std::ssize(masks_); }
    Index n_words() const { return ceil_div(regions_before_.back(), word_bits); }

    /// Fills a matrix of `n_masks()` by `n_words()`.
    void write_members(MatrixView<Word> members, const Context& context) const;

  private:
    Index run_at(Node edge) const;

    std::vector<std::span<const Node>> masks_;
    std::vector<Word> is_start_;        // One bit for each position, and one for the end.
    std::vector<Node> starts_before_;   // Of each word of `is_start_`.
    std::vector<Node> regions_before_;  // Of each run, and of the end.
    Runs runs_;
};

}  // namespace pyncut
