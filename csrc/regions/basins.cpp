#include "regions/basins.hpp"

#include <utility>

#include "support/disjoint_sets.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// A stretch of one label along a line.
struct Run {
    Index begin, end;
    Node label;
};

/// A label image as runs, of which a smooth segmentation has few.
class Runs {
  public:
    Runs(GridView<const Node> labels, const Context& context) : shape_(labels.shape), starts_{0} {
        for (Index line = 0; line < labels.n_lines(); ++line) {
            const Node *first = labels.line(line), *last = labels.line(line + 1);
            for (const Node* at = first; at != last;) {
                const Node* end = std::find_if(at, last, [&](Node label) { return label != *at; });
                all.push_back({at - labels.data, end - labels.data, *at});
                at = end;
            }
            starts_.push_back(std::ssize(all));
            context.poll();
        }
    }

    /// Calls `visit(a, b)` for each pair of runs that share a face.
    template <class Visit>
    void for_each_contact(const Visit& visit) const {
        const auto [planes, rows, cols] = shape_;
        const auto between = [&](Index line, Index other) {
            const Index shift = (other - line) * shape_[2];
            for (Index a = starts_[line], b = starts_[other]; a < starts_[line + 1];) {
                visit(a, b);
                const Index a_end = all[a].end + shift, b_end = all[b].end;
                a += a_end <= b_end;
                b += b_end <= a_end;
            }
        };
        for (Index line = 0; line < planes * rows; ++line) {
            for (Index a = starts_[line]; a + 1 < starts_[line + 1]; ++a) visit(a, a + 1);
            if ((line + 1) % rows != 0) between(line, line + 1);
            if (line + rows < planes * rows) between(line, line + rows);
        }
    }

    /// Numbers the connected pieces of equal label, and returns each run's.
    std::vector<Node> pieces() const {
        DisjointSets sets(std::ssize(all));
        for_each_contact([&](Index a, Index b) {
            if (all[a].label == all[b].label) sets.join(a, b);
        });
        std::vector<Node> piece(all.size());
        sets.number(piece);
        return piece;
    }

    std::vector<Run> all;

  private:
    Shape shape_;
    std::vector<Index> starts_;
};

}  // namespace

Node watershed(GridView<const float> elevation, const Node* classes, float dam_height, Node* labels,
               const Context& context) {
    const Shape shape = elevation.shape, strides{shape[1] * shape[2], shape[2], 1};
    const Index n = elevation.n_pixels();
    const float* height = elevation.data;
    const auto for_each_neighbour = [&](Index line, Index col, const auto& visit) {
        const Shape at{line / shape[1], line % shape[1], col};
        const Index pixel = line * shape[2] + col;
        const bool above = height[pixel] > dam_height && classes[pixel] >= 0;
        const auto open = [&](Index other) {
            return above ? classes[other] >= 0 : classes[other] == classes[pixel];
        };
        for (int axis = 0; axis < 3; ++axis) {
            const Index before = pixel - strides[axis], after = pixel + strides[axis];
            if (at[axis] > 0 && open(before)) visit(before);
            if (at[axis] + 1 < shape[axis] && open(after)) visit(after);
        }
    };

    std::vector<Node> lowest(n);
    parallel_for(elevation.n_lines(), 16, context, [&](Index begin, Index end) {
        for (Index line = begin; line < end; ++line) {
            for (Index col = 0, pixel = line * shape[2]; col < shape[2]; ++col, ++pixel) {
                Index best = pixel;
                for_each_neighbour(line, col, [&](Index other) {
                    best = height[other] < height[best] ? other : best;
                });
                lowest[pixel] = static_cast<Node>(best);
            }
        }
    });
    DisjointSets sets(n);
    for (Index line = 0; line < elevation.n_lines(); ++line) {
        for (Index col = 0, pixel = line * shape[2]; col < shape[2]; ++col, ++pixel) {
            if (lowest[pixel] != pixel) {
                sets.join(pixel, lowest[pixel]);
                continue;
            }
            for_each_neighbour(line, col, [&](Index other) {
                if (lowest[other] == other) sets.join(pixel, other);
            });
        }
        context.poll();
    }
    Node n_labels = 0;
    for (Index pixel = 0; pixel < n; ++pixel) {
        const Node root = sets.find(pixel);
        labels[pixel] = classes[pixel] < 0 ? -1 : root == pixel ? n_labels++ : labels[root];
    }
    return n_labels;
}

void connected_pieces(GridView<const Node> classes, Node* labels, const Context& context) {
    const Runs runs(classes, context);
    const std::vector<Node> piece = runs.pieces();
    std::vector<Node> numbers(piece.size(), -1);
    Node n_labels = 0;
    for (Index run = 0; run < std::ssize(piece); ++run) {
        const auto [begin, end, own] = runs.all[run];
        Node& number = numbers[piece[run]];
        if (number < 0 && own >= 0) number = n_labels++;
        std::fill(labels + begin, labels + end, number);
    }
}

void absorb_fragments(GridView<Node> labels, Node n_labels, double most_absorbed,
                      const Context& context) {
    Runs runs(labels, context);
    auto& all = runs.all;
    const std::vector<Node> piece = runs.pieces();
    std::vector<Index> sizes(std::ranges::max(piece) + 1);
    for (Index run = 0; run < std::ssize(all); ++run)
        sizes[piece[run]] += all[run].end - all[run].begin;

    std::vector<Node> largest(n_labels, -1);
    for (Index run = 0; run < std::ssize(all); ++run) {
        if (all[run].label < 0) continue;
        Node& best = largest[all[run].label];
        if (best < 0 || sizes[piece[run]] > sizes[best]) best = piece[run];
    }
    std::vector<Node> settled(sizes.size(), -1);  // The final label of each piece that has one.
    for (Index run = 0; run < std::ssize(all); ++run) {
        const Node label = all[run].label, own = piece[run];
        if (label >= 0 && (own == largest[label] || sizes[own] > most_absorbed))
            settled[own] = label;
    }
    for (bool spreading = true; std::exchange(spreading, false); context.poll()) {
        runs.for_each_contact([&](Index a, Index b) {
            Node &first = settled[piece[a]], &second = settled[piece[b]];
            if (all[a].label < 0 || all[b].label < 0 || (first < 0) == (second < 0)) return;
            first = second = std::max(first, second);
            spreading = true;
        });
    }
    for (Index run = 0; run < std::ssize(all); ++run) {
        const Node label = settled[piece[run]];
        if (label >= 0 && label != all[run].label)
            std::fill(labels.data + all[run].begin, labels.data + all[run].end, label);
    }
}

}  // namespace pyncut
