#include "regions/snapping.hpp"

#include <cmath>

#include "images/intensity.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

template <class Visit>
void for_each_in_box(const Shape& low, const Shape& high, const Visit& visit) {
    for (Index p = low[0]; p < high[0]; ++p) {
        for (Index r = low[1]; r < high[1]; ++r) {
            for (Index c = low[2]; c < high[2]; ++c) visit(Shape{p, r, c});
        }
    }
}

template <class Visit>
void for_each_near(const Shape& shape, const Shape& centre, Index reach, const Visit& visit) {
    Shape low, high;
    for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::max<Index>(centre[axis] - reach, 0);
        high[axis] = std::min(centre[axis] + reach + 1, shape[axis]);
    }
    for_each_in_box(low, high, visit);
}

Index flat(const Shape& shape, const Shape& at) {
    return (at[0] * shape[1] + at[1]) * shape[2] + at[2];
}

/// Flags the cells that have a label, and another among the cells around them.
std::vector<char> border_cells(GridView<const Node> labels, const Context& context) {
    std::vector<char> flags(labels.n_pixels());
    parallel_for(labels.n_lines(), 16, context, [&](Index begin, Index end) {
        const Index rows = labels.shape[1], cols = labels.shape[2];
        for (Index line = begin; line < end; ++line) {
            const Node* own = labels.line(line);
            char* mixed = flags.data() + line * cols;
            for_each_near(
                {labels.shape[0], rows, 1}, {line / rows, line % rows, 0}, 1, [=](const Shape& at) {
                    const Node* other = labels.at(at[0], at[1], 0);
                    for (const Index shift : {-1, 0, 1}) {
                        for (Index col = shift < 0, last = cols - (shift > 0); col < last; ++col)
                            mixed[col] |= (own[col] != other[col + shift]) & (own[col] >= 0);
                    }
                });
        }
    });
    return flags;
}

/// The labels that compete for the pixels of one cell of the small grid.
class Contest {
  public:
    Contest(GridView<const Node> labels, GridView<const float> colours, const char* on_border)
        : labels_(labels), colours_(colours), on_border_(on_border) {}

    void survey(const Shape& cell) {
        const Index n_channels = colours_.n_channels;
        rivals_.clear();
        const auto find = [&](Node label) {
            return std::ranges::find(rivals_, label, &Rival::label);
        };
        for_each_near(labels_.shape, cell, 1, [&](const Shape& at) {
            const Node label = labels_.data[flat(labels_.shape, at)];
            if (label >= 0 && find(label) == rivals_.end()) rivals_.push_back({label});
        });
        means_.assign(rivals_.size() * n_channels, 0.0f);

        constexpr float gaussian[] = {0.399f, 0.242f, 0.054f, 0.004f};
        float total_nearness = 0, total_weight = 0, scatter = 0;
        for_each_near(labels_.shape, cell, 3, [&](const Shape& at) {
            const Index index = flat(labels_.shape, at);
            const auto rival = find(labels_.data[index]);
            if (rival == rivals_.end()) return;
            float nearness = 1;
            for (int axis = 0; axis < 3; ++axis)
                nearness *= gaussian[std::abs(at[axis] - cell[axis])];
            total_nearness += nearness;
            rival->nearness += nearness;
            for (int axis = 0; axis < 3; ++axis)
                rival->slope[axis] += nearness * (at[axis] - cell[axis]);

            const float weight =
                on_border_[index] ? 0.02f : 1.0f;  // Border cells are mixed, or wrong.
            total_weight += weight;
            rival->weight += weight;
            float* mean = &means_[(rival - rivals_.begin()) * n_channels];
            for (Index c = 0; c < n_channels; ++c) {
                const float value = colours_.data[index * n_channels + c], change = value - mean[c];
                mean[c] += change * weight / rival->weight;
                scatter += weight * change * (value - mean[c]);
            }
        });
        // In units of the labels' own scatter, with a floor for what the small grid averaged out.
        colour_scale_ = total_nearness / (16 * scatter / total_weight + 0.005f * n_channels);
    }

    /// The winner for a pixel at `offset` from the cell's centre, in cells.
    Node winner(const std::array<float, 3>& offset, const std::uint16_t* levels) const {
        Node best = -1;
        float best_score = -HUGE_VALF;
        const float* mean = means_.data();
        for (const Rival& rival : rivals_) {
            float score = rival.nearness;
            for (int axis = 0; axis < 3; ++axis) score += rival.slope[axis] * offset[axis];
            for (Index c = 0; c < colours_.n_channels; ++c) {
                const float difference = levels[c] * (1.0f / white_level) - *mean++;
                score -= colour_scale_ * difference * difference;
            }
            if (score > best_score) best = rival.label, best_score = score;
        }
        return best;
    }

  private:
    struct Rival {
        Node label;
        float nearness = 0, weight = 0;  // Its blurred indicator, and its colour sample's weight.
        std::array<float, 3> slope{};    // The gradient of that indicator.
    };

    GridView<const Node> labels_;
    GridView<const float> colours_;
    const char* on_border_;
    std::vector<Rival> rivals_;
    std::vector<float> means_;
    float colour_scale_ = 0;
};

}  // namespace

void snap_labels(GridView<const Node> labels, GridView<const float> colours,
                 GridView<const std::uint16_t> levels, const bool* mask, Node* snapped,
                 const Context& context) {
    const Shape small = labels.shape, large = levels.shape;
    const auto for_each_cell = [&](Index begin, Index end, const auto& visit) {
        for (Index line = begin; line < end; ++line) {
            for (Index col = 0; col < small[2]; ++col)
                visit(Shape{line / small[1], line % small[1], col}, line * small[2] + col);
        }
    };
    std::array<std::vector<Index>, 3> starts;  // The first pixel of each cell, along each axis.
    std::array<float, 3> pitch;
    for (int axis = 0; axis < 3; ++axis) {
        for (Index i = 0; i <= small[axis]; ++i)
            starts[axis].push_back(ceil_div(i * large[axis], small[axis]));
        pitch[axis] = float(small[axis]) / float(large[axis]);
    }
    std::vector<Index> cell_of_col(large[2]);
    for (Index col = 0; col < large[2]; ++col) cell_of_col[col] = col * small[2] / large[2];
    const auto for_each_pixel = [&](const Shape& cell, const auto& visit) {
        for_each_in_box({starts[0][cell[0]], starts[1][cell[1]], starts[2][cell[2]]},
                        {starts[0][cell[0] + 1], starts[1][cell[1] + 1], starts[2][cell[2] + 1]},
                        [&](const Shape& at) { visit(at, flat(large, at)); });
    };

    const std::vector<char> on_border = border_cells(labels, context);
    std::vector<char> held(labels.n_pixels(), true);  // Whether a cell's label kept a pixel of it.
    parallel_for(labels.n_lines(), 4, context, [&](Index begin, Index end) {
        Contest contest(labels, colours, on_border.data());
        for (Index line = begin; line < end; ++line) {  // First, each pixel as its cell.
            const Index plane = line / small[1], row = line % small[1], cols = large[2];
            const Node* own = labels.line(line);
            for_each_in_box({starts[0][plane], starts[1][row], 0},
                            {starts[0][plane + 1], starts[1][row + 1], 1}, [&](const Shape& at) {
                                const Index first = flat(large, at);
                                for (Index col = 0; col < cols; ++col)
                                    snapped[first + col] =
                                        !mask || mask[first + col] ? own[cell_of_col[col]] : -1;
                            });
        }
        for_each_cell(begin, end, [&](const Shape& cell, Index index) {
            if (!on_border[index]) return;
            const Node own = labels.data[index];
            contest.survey(cell);
            held[index] = false;
            for_each_pixel(cell, [&](const Shape& at, Index pixel) {
                std::array<float, 3> offset;
                for (int axis = 0; axis < 3; ++axis)
                    offset[axis] = (at[axis] + 0.5f) * pitch[axis] - (cell[axis] + 0.5f);
                snapped[pixel] =
                    !mask || mask[pixel]
                        ? contest.winner(offset, levels.data + pixel * levels.n_channels)
                        : -1;
                held[index] |= snapped[pixel] == own;
            });
        });
    });

    // A label that held none of its own cells gets them all back.
    std::vector<char> alive(*std::max_element(labels.data, labels.data + labels.n_pixels()) + 2);
    for (Index index = 0; index < labels.n_pixels(); ++index)
        if (held[index]) alive[labels.data[index] + 1] = true;
    for_each_cell(0, labels.n_lines(), [&](const Shape& cell, Index index) {
        if (alive[labels.data[index] + 1]) return;
        for_each_pixel(cell, [&](const Shape&, Index pixel) {
            if (snapped[pixel] >= 0) snapped[pixel] = labels.data[index];
        });
    });
}

}  // namespace pyncut
