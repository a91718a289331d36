#include "contours/energy.hpp"

#include <cmath>
#include <numbers>

#include "support/padded_grid.hpp"
#include "support/parallel.hpp"

#define PYNCUT_KERNELS "contours/energy.simd.hpp"
#include "support/for_each_isa.hpp"

namespace pyncut {
namespace {

constexpr double sigma_across = 1.2;
constexpr double sigma_along = 2.0;  // On top of the round blur.
constexpr Index margin = 3 + 5 + 2;  // The reaches of both blurs, and of the differences.

struct Orientation {
    Offset across;
    std::vector<Offset> along;
};

/// The axes and their diagonals: 4 orientations in an image, and 9 in a volume. All lie on the
/// lattice, so every filter is a chain of one-dimensional ones.
std::vector<Orientation> orientations(const std::vector<Offset>& axes) {
    const auto mix = [](Offset a, Index sign, const Offset& b) {
        for (int i = 0; i < 3; ++i) a[i] += sign * b[i];
        return a;
    };
    std::vector<Orientation> result;
    for (Index i = 0; i < std::ssize(axes); ++i) {
        auto others = axes;
        others.erase(others.begin() + i);
        result.push_back({axes[i], others});
        for (Index j = 0; j < i; ++j) {
            for (const Index sign : {1, -1}) {
                others[j] = mix(axes[i], -sign, axes[j]);
                result.push_back({mix(axes[i], sign, axes[j]), others});
            }
            others[j] = axes[j];
        }
    }
    return result;
}

double length(const Offset& step) { return std::hypot(step[0], step[1], step[2]); }

/// The centre and one side of a Gaussian.
std::vector<float> gaussian_taps(double sigma) {
    std::vector<float> taps(1 + std::lround(2.5 * sigma));
    double total = -1.0;
    for (Index k = 0; k < std::ssize(taps); ++k)
        total += 2 * (taps[k] = std::exp(-0.5 * k * k / (sigma * sigma)));
    for (float& tap : taps) tap /= total;
    return taps;
}

Index mirrored(Index i, Index n) {
    if (n == 1) return 0;
    const Index phase = std::abs(i) % (2 * n - 2);
    return phase < n ? phase : 2 * n - 2 - phase;
}

Matrix<float> mirrored_channel(GridView<const float> image, Index channel, const PaddedGrid& grid,
                               const Context& context) {
    Matrix<float> result = grid.zeros();
    std::vector<Index> cols(grid.extent(2));
    for (Index c = 0; c < grid.extent(2); ++c)
        cols[c] = mirrored(c - grid.margin[2], grid.shape[2]);
    parallel_for(grid.extent(0) * grid.extent(1), 32, context, [&](Index begin, Index end) {
        for (Index line = begin; line < end; ++line) {
            const float* source =
                image.at(mirrored(line / grid.extent(1) - grid.margin[0], grid.shape[0]),
                         mirrored(line % grid.extent(1) - grid.margin[1], grid.shape[1]), 0);
            float* target = result.data + line * grid.extent(2);
            for (const Index col : cols) *target++ = source[col * image.n_channels + channel];
        }
    });
    return result;
}

}  // namespace

void oriented_energy(GridView<const float> image, float* thin, const Context& context) {
    PaddedGrid grid{image.shape, {}};
    std::vector<Offset> axes;
    for (int axis = 0; axis < 3; ++axis) {
        if (image.shape[axis] == 1) continue;
        grid.margin[axis] = margin;
        axes.emplace_back()[axis] = 1;
    }
    // Runs a kernel over all positions whose taps stay inside the padded grid.
    const auto sweep = [&](Index reach, const auto& kernel) {
        parallel_for(grid.size() - 2 * reach, 1 << 14, context,
                     [&](Index begin, Index end) { kernel(reach + begin, reach + end); });
    };
    std::array scratch{grid.zeros(), grid.zeros()};
    const auto blurred = [&](const float* source, const std::vector<Offset>& directions,
                             double sigma) {
        for (const Offset& direction : directions) {
            const auto taps = gaussian_taps(sigma / length(direction));
            const Index step = std::abs(grid.step(direction));
            float* target = scratch[source == scratch[0].data].data;
            sweep(step * (std::ssize(taps) - 1), [&](Index begin, Index end) {
                PYNCUT_DISPATCH(blur(source, target, begin, end, step, taps));
            });
            source = target;
        }
        return source;
    };

    std::vector<Matrix<float>> channels;
    for (Index c = 0; c < image.n_channels; ++c) {
        float* channel = channels.emplace_back(mirrored_channel(image, c, grid, context)).data;
        if (!axes.empty()) std::copy_n(blurred(channel, axes, sigma_across), grid.size(), channel);
    }

    std::vector<float> strongest(image.n_pixels());
    std::fill_n(thin, image.n_pixels(), 0.0f);
    const auto bank = orientations(axes);
    for (Index o = 0; o < std::ssize(bank); ++o) {
        const auto& [across, along] = bank[o];
        const double span = length(across);
        const double gain =
            1 / std::erf(span / (sigma_across * std::numbers::sqrt2)) / std::sqrt(image.n_channels);
        const Matrix<float> energy = grid.zeros(), phase = grid.zeros();
        for (const auto& channel : channels) {
            const float* source = blurred(channel.data, along, sigma_along);
            sweep(std::abs(grid.step(across)), [&](Index begin, Index end) {
                PYNCUT_DISPATCH(add_responses(source, energy.data, phase.data, begin, end,
                                              grid.step(across), float(gain),
                                              float(2 * gain * sigma_across / span)));
            });
        }
        parallel_for(image.n_lines(), 16, context, [&](Index begin, Index end) {
            const Offset strides{grid.step({1, 0, 0}), grid.step({0, 1, 0}), 1};
            for (Index line = begin; line < end; ++line) {
                Offset at{line / image.shape[1], line % image.shape[1], 0};
                for (Index p = grid.line_start(line), i = line * image.shape[2];
                     at[2] < image.shape[2]; ++at[2], ++p, ++i) {
                    const float strength = std::min(std::sqrt(energy.data[p]), 1.0f);
                    if (strength <= strongest[i]) continue;
                    bool crossed = false;
                    for (int axis = 0; axis < 3; ++axis) {
                        if (across[axis] == 0 || at[axis] + 1 == image.shape[axis]) continue;
                        crossed |= (across[axis] * phase.data[p] > 0) &
                                   (across[axis] * phase.data[p + strides[axis]] <= 0);
                    }
                    strongest[i] = strength;
                    thin[i] = crossed ? strength : 0.0f;
                }
            }
        });
        context.report(double(o + 1) / std::ssize(bank));
    }
}

}  // namespace pyncut
