#include "metrics/regions.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace pyncut {
namespace {

/// The two sums over group sizes from which the Rand index and the entropies follow.
struct SizeSums {
    std::int64_t squares = 0;
    double information = 0.0;

    void add(std::int64_t size) {
        squares += size * size;
        if (size > 1) information += size * std::log2(size);
    }
};

}  // namespace

LabelRuns::LabelRuns(std::span<const Node> labels) {
    const Index n = std::ssize(labels);
    require(n > 0 && n < std::numeric_limits<Node>::max(), "expected 1 to 2^31 - 2 labels");
    for (Node begin = 0, end = 0; begin < n; begin = end) {
        const Node label = labels[begin];
        require(label >= 0 && label <= n, "labels must lie between 0 and the number of pixels");
        while (end < n && labels[end] == label) ++end;
        runs_.push_back({end, label});
        if (label >= std::ssize(areas_)) areas_.resize(label + 1);
        areas_[label] += end - begin;
    }
}

LabelRuns::Agreement LabelRuns::compare(const LabelRuns& truth) const {
    const Node n = runs_.back().end;
    require(n == truth.runs_.back().end, "the label images must have the same size");

    struct Piece {
        Node label;
        Node area;
    };
    std::vector<std::vector<Piece>> pieces_of(truth.areas_.size());
    const Run *ours = runs_.data(), *theirs = truth.runs_.data();
    for (Node begin = 0, end; begin < n; begin = end) {
        end = std::min(ours->end, theirs->end);
        pieces_of[theirs->label].push_back({ours->label, end - begin});
        ours += ours->end == end;
        theirs += theirs->end == end;
    }

    SizeSums apart, joint;
    for (const Node area : areas_) apart.add(area);
    for (const Node area : truth.areas_) apart.add(area);

    std::vector<double> covered(truth.areas_.size());
    std::vector<Node> overlaps(areas_.size());
    for (Index region = 0; region < std::ssize(covered); ++region) {
        const double area = truth.areas_[region];
        for (const Piece& piece : pieces_of[region]) overlaps[piece.label] += piece.area;
        for (const Piece& piece : pieces_of[region]) {
            const Node overlap = std::exchange(overlaps[piece.label], 0);
            if (overlap == 0) continue;
            joint.add(overlap);
            const double iou = overlap / (area + areas_[piece.label] - overlap);
            covered[region] = std::max(covered[region], area * iou);
        }
    }

    const double n_pairs = std::max(n * (n - 1.0), 1.0);
    return {std::move(covered), 1.0 - (apart.squares - 2 * joint.squares) / n_pairs,
            std::max((apart.information - 2 * joint.information) / n, 0.0)};
}

}  // namespace pyncut
