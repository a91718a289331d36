#include "affinity/intervening.hpp"

#include <cmath>
#include <map>
#include <utility>

#include "support/parallel.hpp"

#define PYNCUT_KERNELS "affinity/intervening.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {
namespace {

/// The weight of each single step from each pixel. The exponential is monotone, so it is taken
/// once per pixel, and a line's weight is the least of its steps'.
class Steps {
  public:
    Steps(GridView<const float> contours, double sigma, const PaddedGrid& grid,
          const Context& context)
        : grid_(grid), context_(context) {
        const double rate = -1 / std::max(sigma, 1e-300);
        float* own = (maps_[Offset{}] = grid.zeros()).data;
        parallel_for(contours.n_lines(), 32, context, [&](Index begin, Index end) {
            for (Index line = begin; line < end; ++line) {
                std::transform(contours.line(line), contours.line(line + 1),
                               own + grid.line_start(line),
                               [&](float m) { return std::exp(float(rate * m)); });
            }
        });
    }

    /// The best way to take a step, one axis at a time, is as good as its worst pixel.
    const float* operator[](const Offset& step) {
        if (const auto found = maps_.find(step); found != maps_.end()) return found->second.data;
        std::vector<std::pair<const float*, Index>> ways;
        for (int axis = 0; axis < 3; ++axis) {
            if (step[axis] == 0) continue;
            Offset first{}, rest = step;
            std::swap(first[axis], rest[axis]);
            ways.emplace_back((*this)[rest], grid_.step(first));
        }
        const float* own = maps_[Offset{}].data;
        float* map = (maps_[step] = grid_.zeros()).data;
        parallel_for(grid_.shape[0] * grid_.shape[1], 32, context_, [&](Index begin, Index end) {
            const Index from = grid_.line_start(begin),
                        to = grid_.line_start(end - 1) + grid_.shape[2];
            for (const auto& [rest, shift] : ways) {
                for (Index p = from; p < to; ++p)
                    map[p] = std::max(map[p], std::min(own[p], rest[p + shift]));
            }
        });
        return map;
    }

  private:
    const PaddedGrid& grid_;
    const Context& context_;
    std::map<Offset, Matrix<float>> maps_;
};

}  // namespace

void intervening_contour_affinity(GridView<const float> contours, double sigma,
                                  std::span<const Offset> offsets, MatrixView<float> weights,
                                  const Context& context) {
    PaddedGrid grid{contours.shape, {}};
    for (const Offset& offset : offsets) {
        for (int axis = 0; axis < 3; ++axis) {
            grid.margin[axis] = std::max(grid.margin[axis], std::abs(offset[axis]));
        }
    }
    Steps steps(contours, sigma, grid, context);

    // Each line as the addresses of its steps' weights, for the pixel at the grid's origin.
    std::vector<std::vector<const float*>> lines;
    const Index origin = grid.line_start(0);
    for (const Offset& offset : offsets) {
        auto& line = lines.emplace_back();
        const Index length =
            std::max({std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])});
        Offset here{};
        for (Index t = 1; t <= length; ++t) {
            Offset step;
            for (int axis = 0; axis < 3; ++axis) {
                step[axis] =
                    Index(std::floor(double(t * offset[axis]) / length + 0.5)) - here[axis];
            }
            line.push_back(steps[step] + origin + grid.step(here));
            for (int axis = 0; axis < 3; ++axis) here[axis] += step[axis];
        }
    }

    const Index cols = contours.shape[2];
    parallel_for(
        contours.n_lines(), 1 + (1 << 18) / (cols * weights.n_cols + 1), context,
        [&](Index begin, Index end) {
            for (Index line = begin; line < end; ++line) {
                PYNCUT_DISPATCH(weakest_steps(lines, grid.line_start(line) - origin,
                                              weights.rows(line * cols, (line + 1) * cols)));
            }
        });
    context.report(1.0);
}

}  // namespace pyncut
