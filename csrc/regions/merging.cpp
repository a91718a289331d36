#include "regions/merging.hpp"

#include <cmath>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <utility>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

class RegionGraph {
  public:
    RegionGraph(std::vector<Boundary> boundaries, std::span<const double> areas,
                const MergeRule& rule, const Context& context)
        : rule_(rule),
          boundaries_(std::move(boundaries)),
          neighbours_(areas.size()),
          areas_(areas.begin(), areas.end()) {
        for (const Cue& cue : rule.cues) {
            std::ranges::copy(cue.means.flat(),
                              means_.emplace_back(areas.size(), cue.means.n_cols).data);
        }
        for (Index index = 0; index < std::ssize(boundaries_); ++index) {
            const Node a = boundaries_[index].first, b = boundaries_[index].second;
            require(a != b && neighbours_[a].emplace(b, index).second,
                    "expected each boundary once");
            neighbours_[b].emplace(a, index);
            if (index % 4096 == 0) context.poll();
        }
        total_area_ = std::accumulate(areas_.begin(), areas_.end(), 0.0);
    }

    const std::vector<Boundary>& boundaries() const { return boundaries_; }

    float cost(Index index) const {
        const auto [a, b, strength, length] = boundaries_[index];
        const double bulk = areas_[a] * areas_[b] / (areas_[a] + areas_[b]) / total_area_;
        double result =
            strength / length * std::pow(bulk / (bulk + rule_.size_scale), rule_.size_power);
        const double smaller = std::min(areas_[a], areas_[b]);
        if (smaller < rule_.speck_area) result *= std::pow(smaller / rule_.speck_area, 3);
        for (Index k = 0; k < std::ssize(means_); ++k) {
            double squares = 0.0;
            for (Index c = 0; c < means_[k].n_cols; ++c)
                squares += std::pow(means_[k][a][c] - means_[k][b][c], 2);
            result *= std::pow(rule_.cues[k].floor + std::sqrt(squares), rule_.cues[k].power);
        }
        return static_cast<float>(result);
    }

    /// Removes a boundary, and calls `changed` with each one that it lengthens or hands over.
    template <class Changed>
    void remove(Index index, const Changed& changed) {
        Node kept = boundaries_[index].first, lost = boundaries_[index].second;
        if (neighbours_[kept].size() < neighbours_[lost].size()) std::swap(kept, lost);
        areas_[kept] += areas_[lost];
        for (const auto& means : means_) {
            for (Index c = 0; c < means.n_cols; ++c)
                means[kept][c] += (means[lost][c] - means[kept][c]) * areas_[lost] / areas_[kept];
        }
        for (const auto& [other, old] : std::exchange(neighbours_[lost], {})) {
            neighbours_[other].erase(lost);
            if (other == kept) continue;
            const auto [found, is_new] = neighbours_[kept].try_emplace(other, old);
            if (is_new) {
                neighbours_[other].emplace(kept, old);
                boundaries_[old].first = kept, boundaries_[old].second = other;
            } else {
                boundaries_[found->second].strength += boundaries_[old].strength;
                boundaries_[found->second].length += boundaries_[old].length;
                boundaries_[old].first = -1;
            }
            changed(found->second);
        }
        boundaries_[index].first = -1;
    }

  private:
    const MergeRule& rule_;
    std::vector<Boundary> boundaries_;  // One that is gone has -1 for its first region.
    std::vector<std::unordered_map<Node, Index>> neighbours_;
    std::vector<double> areas_;
    std::vector<Matrix<double>> means_;  // By cue.
    double total_area_;
};

/// Union-find without path compression: each link remembers its merge, so the one that first
/// joins two regions is at most log n steps up.
class MergeTree {
  public:
    MergeTree(Node n_regions, std::span<const Merge> merges)
        : merges_(merges), parent_(n_regions, -1), time_(n_regions, std::ssize(merges)) {
        std::vector<Index> sizes(n_regions, 1);
        const auto root = [&](Node region) {
            while (parent_[region] >= 0) region = parent_[region];
            return region;
        };
        for (Index time = 0; time < std::ssize(merges); ++time) {
            Node a = root(merges[time].first), b = root(merges[time].second);
            require(a != b, "expected merges that form a tree");
            if (sizes[a] < sizes[b]) std::swap(a, b);
            parent_[b] = a, time_[b] = time, sizes[a] += sizes[b];
        }
    }

    float level(Node a, Node b) const {
        float result = 0.0f;
        while (a != b) {
            if (time_[b] < time_[a]) std::swap(a, b);
            if (parent_[a] < 0) return 1.0f;
            result = merges_[time_[a]].level;
            a = parent_[a];
        }
        return result;
    }

  private:
    std::span<const Merge> merges_;
    std::vector<Node> parent_;
    std::vector<Index> time_;
};

}  // namespace

void region_means(const Node* labels, MatrixView<const float> values, MatrixView<double> means) {
    std::vector<double> areas(means.n_rows);
    std::ranges::fill(means.flat(), 0.0);
    for (Index pixel = 0; pixel < values.n_rows; ++pixel) {
        if (labels[pixel] < 0) continue;
        areas[labels[pixel]] += 1;
        for (Index c = 0; c < values.n_cols; ++c) means[labels[pixel]][c] += values[pixel][c];
    }
    for (Index i = 0; i < means.size(); ++i)
        means.data[i] /= std::max(areas[i / means.n_cols], 1.0);
}

std::vector<Merge> merge_regions(std::vector<Boundary> boundaries, std::span<const double> areas,
                                 const MergeRule& rule, const Context& context) {
    RegionGraph graph(std::move(boundaries), areas, rule, context);
    using Entry = std::pair<float, Index>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    std::vector<float> queued(graph.boundaries().size());
    const auto enqueue = [&](Index boundary) {
        queue.emplace(queued[boundary] = graph.cost(boundary), boundary);
    };
    for (Index boundary = 0; boundary < std::ssize(queued); ++boundary) enqueue(boundary);

    // A region's growth makes its other boundaries dearer, so they are priced again only when
    // their turn comes.
    std::vector<Merge> merges;
    for (float level = 0.0f; !queue.empty();) {
        const auto [cost, boundary] = queue.top();
        queue.pop();
        const Boundary& weakest = graph.boundaries()[boundary];
        if (weakest.first < 0 || cost != queued[boundary]) continue;
        if (graph.cost(boundary) > cost) {
            enqueue(boundary);
            continue;
        }
        merges.push_back({weakest.first, weakest.second, level = std::max(level, cost)});
        graph.remove(boundary, enqueue);
        if (merges.size() % 256 == 0) context.poll();
    }
    return merges;
}

void draw_levels(GridView<const Node> labels, Node n_regions, std::span<const Merge> merges,
                 float* levels, const Context& context) {
    const MergeTree tree(n_regions, merges);
    const auto [planes, rows, cols] = labels.shape;
    parallel_for(
        labels.n_lines(), 16, context,
        [&, planes = planes, rows = rows, cols = cols](Index begin, Index end) {
            for (Index line = begin; line < end; ++line) {
                const Node* own = labels.line(line);
                float* out = levels + line * cols;
                std::fill_n(out, cols, 0.0f);
                for (Index plane = line / rows; plane < std::min(line / rows + 2, planes);
                     ++plane) {
                    for (Index row = line % rows; row < std::min(line % rows + 2, rows); ++row) {
                        for (const Index shift : {0, 1}) {
                            const Node* other = labels.at(plane, row, shift);
                            for (Index col = 0; col + shift < cols; ++col) {
                                if (own[col] == other[col]) continue;
                                out[col] = std::max(out[col], tree.level(own[col], other[col]));
                            }
                        }
                    }
                }
            }
        });
}

}  // namespace pyncut
