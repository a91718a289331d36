/// Filters [begin, end), rounded up to whole vectors, with symmetric taps that are `step` apart.
inline void blur(const float* source, float* target, Index begin, Index end, Index step,
                 std::span<const float> taps) {
    for (Index p = begin; p < end; p += lanes<float>) {
        auto sum = taps[0] * load(source + p);
        for (Index k = 1; k < Index(taps.size()); ++k) {
            sum += taps[k] * (load(source + p - k * step) + load(source + p + k * step));
        }
        store(target + p, sum);
    }
}

/// Adds one channel's squared responses to `energy`, and their product to `phase`. That product
/// falls through zero at an edge of either polarity, so the channels' products can be summed.
inline void add_responses(const float* source, float* energy, float* phase, Index begin, Index end,
                          Index step, float odd_gain, float even_gain) {
    for (Index p = begin; p < end; p += lanes<float>) {
        const auto before = load(source + p - step), here = load(source + p),
                   after = load(source + p + step);
        const auto odd = odd_gain * (after - before);
        const auto even = even_gain * ((after - here) - (here - before));
        store(energy + p, load(energy + p) + odd * odd + even * even);
        store(phase + p, load(phase + p) + odd * even);
    }
}
