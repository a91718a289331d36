// A hierarchy of regions, built by removing the weakest boundary again and again.
#pragma once

#include <vector>

#include "regions/boundaries.hpp"
#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Joins the regions that hold two of the finest ones. Levels never fall from one to the next.
struct Merge {
    Node first, second;
    float level;
};

/// Evidence from inside the regions: a boundary's strength is multiplied by
/// `(floor + distance between its regions' mean features) ^ power`.
struct Cue {
    MatrixView<const double> means;  // One row per region.
    double floor, power;
};

/// A boundary's strength is its mean contour, times the cues, times
/// `(bulk / (bulk + size_scale)) ^ size_power`. The bulk of regions with shares a and b of the
/// whole is `a b / (a + b)`, so slivers go first. Below `speck_area` pixels, a region
/// is discounted steeply besides.
struct MergeRule {
    std::vector<Cue> cues;
    double size_scale, size_power, speck_area;
};

/// The mean of `values` over each region of `labels` (from 0; negative is outside).
void region_means(const Node* labels, MatrixView<const float> values, MatrixView<double> means);

/// Merges the regions until no two touch. `areas` has each one's number of pixels.
std::vector<Merge> merge_regions(std::vector<Boundary> boundaries, std::span<const double> areas,
                                 const MergeRule& rule, const Context& context);

/// The ultrametric contour map: at each pixel, the level at which it is first in one region with
/// all its successors (right, below, and diagonally between). It is 1 for those never joined.
/// No label may be negative.
void draw_levels(GridView<const Node> labels, Node n_regions, std::span<const Merge> merges,
                 float* levels, const Context& context);

}  // namespace pyncut
