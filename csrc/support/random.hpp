#pragma once

#include <cstdint>

namespace pyncut {

/// The `counter`-th number of the SplitMix64 stream `seed`. Any thread can compute any entry.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t counter) {
    std::uint64_t bits = seed + (counter + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/// Uniform in [-1, 1].
constexpr float random_signed(std::uint64_t seed, std::uint64_t counter) {
    return static_cast<float>(static_cast<std::int32_t>(random_bits(seed, counter))) * 0x1p-31f;
}

}  // namespace pyncut
