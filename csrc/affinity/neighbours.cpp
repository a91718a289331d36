#include "affinity/neighbours.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// Points are stored in strips of this many, one dimension after another.
constexpr Index strip_width = 16;

/// The nearest points so far, in ascending order, for the points of one leaf.
class Shortlists {
  public:
    /// Only the first `n_real` of the `n_points` points from `first` on are not padding.
    Shortlists(Index first, Index n_points, Index n_real, Index length)
        : first_(first), entries_(n_real, length, {HUGE_VALF, 0}), bounds_(n_points) {
        std::fill_n(bounds_.begin(), n_real, HUGE_VALF);
    }

    struct Entry {
        float square;
        Node point;
    };

    const Entry* operator[](Index point) const { return entries_[point - first_]; }
    const float* bounds(Index point) const { return &bounds_[point - first_]; }
    float widest() const { return std::ranges::max(bounds_); }

    void offer(Index point, Index candidate, float square) {
        if (square >= bounds_[point - first_] || candidate == point) return;
        Entry* list = entries_[point - first_];
        Index at = entries_.n_cols - 1;
        for (; at > 0 && list[at - 1].square > square; --at) list[at] = list[at - 1];
        list[at] = {square, static_cast<Node>(candidate)};
        bounds_[point - first_] = list[entries_.n_cols - 1].square;
    }

  private:
    Index first_;
    Matrix<Entry> entries_;
    std::vector<float> bounds_;
};

}  // namespace
}  // namespace pyncut

#define PYNCUT_KERNELS "affinity/neighbours.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {
namespace {

/// A balanced k-d tree. The children of cell c are 2c and 2c + 1, and the root is 1.
class Tree {
  public:
    Tree(MatrixView<const float> points, const Context& context)
        : points_(points),
          context_(context),
          // Where little can be pruned, large leaves save tests and keep the strips in cache.
          leaf_size_(strip_width * (points.n_cols <= 4    ? 1
                                    : points.n_cols <= 12 ? 2
                                                          : 8)),
          order_(points.n_rows),
          cells_(2 * std::bit_ceil(std::size_t(n_leaves()))),
          boxes_(std::ssize(cells_), 2 * points.n_cols),
          strips_(ceil_div(points.n_rows, strip_width), strip_width * points.n_cols, HUGE_VALF),
          cell_of_leaf_(n_leaves()) {
        std::iota(order_.begin(), order_.end(), 0);
        cells_[1] = {0, points.n_rows};
        for (Index first = 1; first < std::ssize(cells_); first *= 2) {
            parallel_for(first, ceil_div(first, 64), context, [&](Index begin, Index end) {
                for (Index cell = first + begin; cell < first + end; ++cell) split(cell);
            });
        }
    }

    Index n_leaves() const { return ceil_div(points_.n_rows, leaf_size_); }

    void search(Index leaf, MatrixView<Node> found, MatrixView<float> squares) const {
        const auto [begin, end] = cells_[cell_of_leaf_[leaf]];
        Shortlists lists(begin, leaf_size_, end - begin, found.n_cols);
        // Upwards from the leaf itself, so that the bounds are tight early.
        const Index own = cell_of_leaf_[leaf];
        visit(own, own, 0, lists);
        for (Index cell = own; cell > 1; cell /= 2) visit(own, cell ^ 1, gap(own, cell ^ 1), lists);
        for (Index point = begin; point < end; ++point) {
            for (Index k = 0; k < found.n_cols; ++k) {
                found[order_[point]][k] = order_[lists[point][k].point];
                squares[order_[point]][k] = lists[point][k].square;
            }
        }
    }

  private:
    struct Cell {
        Index begin = 0, end = 0;  // In `order_`.
    };

    void split(Index cell) {
        const auto [begin, end] = cells_[cell];
        if (begin == end) return;
        const Index n_dims = points_.n_cols;
        float *low = boxes_[cell], *high = low + n_dims;
        std::fill_n(low, n_dims, HUGE_VALF), std::fill_n(high, n_dims, -HUGE_VALF);
        for (Index i = begin; i < end; ++i) {
            const float* point = points_[order_[i]];
            for (Index d = 0; d < n_dims; ++d)
                low[d] = std::min(low[d], point[d]), high[d] = std::max(high[d], point[d]);
        }
        if (end - begin <= leaf_size_) {
            cell_of_leaf_[begin / leaf_size_] = cell;
            for (Index i = begin; i < end; ++i) {
                for (Index d = 0; d < n_dims; ++d)
                    strips_[i / strip_width][d * strip_width + i % strip_width] =
                        points_[order_[i]][d];
            }
            return;
        }
        Index widest = 0;
        for (Index d = 1; d < n_dims; ++d) {
            if (high[d] - low[d] > high[widest] - low[widest]) widest = d;
        }
        using Key = std::pair<float, Node>;
        std::vector<Key> keys(end - begin);
        for (Index i = begin; i < end; ++i)
            keys[i - begin] = {points_[order_[i]][widest], order_[i]};
        const Index half = ceil_div(end - begin, leaf_size_) / 2 * leaf_size_;
        std::ranges::nth_element(keys, keys.begin() + half, {}, &Key::first);
        for (Index i = begin; i < end; ++i) order_[i] = keys[i - begin].second;
        cells_[2 * cell] = {begin, begin + half}, cells_[2 * cell + 1] = {begin + half, end};
    }

    /// The squared distance between the boxes of two cells.
    float gap(Index a, Index b) const {
        const Index n_dims = points_.n_cols;
        float sum = 0;
        for (Index d = 0; d < n_dims; ++d) {
            const float step = std::max(
                {0.0f, boxes_[a][d] - boxes_[b][n_dims + d], boxes_[b][d] - boxes_[a][n_dims + d]});
            sum += step * step;
        }
        return sum;
    }

    void visit(Index own, Index cell, float distance, Shortlists& lists) const {
        if (distance >= lists.widest()) return;
        const auto [begin, end] = cells_[cell];
        if (end - begin > leaf_size_) {
            const float gaps[] = {gap(own, 2 * cell), gap(own, 2 * cell + 1)};
            const Index nearer = gaps[1] < gaps[0];
            for (const Index side : {nearer, 1 - nearer})
                visit(own, 2 * cell + side, gaps[side], lists);
            return;
        }
        if (cell % 64 == 0) context_.poll();
        for (Index j = begin; j < end; j += strip_width) {
            for (Index i = cells_[own].begin; i < cells_[own].end; i += strip_width) {
                PYNCUT_DISPATCH(compare(strips_[i / strip_width], strips_[j / strip_width],
                                        points_.n_cols, i, j, lists));
            }
        }
    }

    MatrixView<const float> points_;
    const Context& context_;
    Index leaf_size_;
    std::vector<Node> order_;
    std::vector<Cell> cells_;
    Matrix<float> boxes_;   // The lower corner of each cell, and then the upper one.
    Matrix<float> strips_;  // Padded with points at infinity.
    std::vector<Index> cell_of_leaf_;
};

}  // namespace

void nearest_neighbours(MatrixView<const float> points, MatrixView<Node> found,
                        MatrixView<float> squares, const Context& context) {
    const Tree tree(points, context);
    parallel_for(tree.n_leaves(), 4, context, [&](Index begin, Index end) {
        for (Index leaf = begin; leaf < end; ++leaf) tree.search(leaf, found, squares);
        context.poll(double(begin) / tree.n_leaves());
    });
}

}  // namespace pyncut
