#include "contours/ridges.hpp"

#include <cmath>

#include "support/parallel.hpp"

namespace pyncut {

void thin_ridges(MatrixView<const float> soft, Index span, MatrixView<float> thin,
                 const Context& context) {
    parallel_for(soft.n_rows, 8, context, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            const auto line = [&](Index step) {
                return soft[std::clamp<Index>(row + step, 0, soft.n_rows - 1)];
            };
            const float *far_up = line(-span), *up = line(-1), *here = line(0), *down = line(1),
                        *far_down = line(span);
            for (Index col = 0; col < soft.n_cols; ++col) {
                const auto beside = [&](Index step) {
                    return std::clamp<Index>(col + step, 0, soft.n_cols - 1);
                };
                const float value = here[col];
                const Index far_left = beside(-span), far_right = beside(span);
                const float rr = far_up[col] + far_down[col] - 2 * value;
                const float cc = here[far_left] + here[far_right] - 2 * value;
                const float rc = (far_up[far_left] + far_down[far_right] - far_up[far_right] -
                                  far_down[far_left]) /
                                 4;

                // The eigenvector of the Hessian's lower eigenvalue, as one step along the axis
                // that it is nearer to, and `slope` of a step along the other.
                const float half_difference = std::abs(rr - cc) / 2;
                const float root = std::sqrt(half_difference * half_difference + rc * rc);
                const float slope = -rc / (half_difference + root + 1e-20f);
                const Index side = slope > 0 ? 1 : -1;
                const bool vertical = rr < cc;
                const float before = vertical ? up[col] : here[beside(-1)];
                const float after = vertical ? down[col] : here[beside(1)];
                const float corner_before =
                    vertical ? up[beside(-side)] : (side > 0 ? up : down)[beside(-1)];
                const float corner_after =
                    vertical ? down[beside(side)] : (side > 0 ? down : up)[beside(1)];
                const float share = std::abs(slope);
                const bool crest = (value > before + share * (corner_before - before)) &
                                   (value >= after + share * (corner_after - after));
                // On a ridge's flank that eigenvector runs level, and every ripple is a crest.
                const float bend = root - (rr + cc) / 2;
                const float rise = std::max(std::abs(far_down[col] - far_up[col]),
                                            std::abs(here[far_right] - here[far_left]));
                thin[row][col] = crest & (bend > 0.25f * rise) ? value : 0.0f;
            }
        }
    });
}

}  // namespace pyncut
