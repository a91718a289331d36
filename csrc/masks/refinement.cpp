#include "masks/refinement.hpp"

#include <unordered_map>

#include "support/parallel.hpp"
#include "support/random.hpp"

namespace pyncut {
namespace {

/// Stands for a set of masks: the XOR of their random keys. Among even 2^31 sets, the chance that
/// any two have the same 128 bits is below 2^-66.
struct Signature {
    Word low = 0, high = 0;

    void toggle(const Signature& other) { low ^= other.low, high ^= other.high; }
    bool operator==(const Signature&) const = default;
};

struct LowWord {
    std::size_t operator()(const Signature& signature) const noexcept { return signature.low; }
};

}  // namespace

Refinement::Refinement(std::vector<std::span<const Node>> masks, Index n_pixels,
                       const Context& context)
    : masks_(std::move(masks)), is_start_(checked_pixels(n_pixels, 1) / word_bits + 1) {
    const auto mark = [&](Index edge) {
        is_start_[edge / word_bits] |= Word{1} << edge % word_bits;
    };
    mark(0);
    mark(n_pixels);
    for (const auto edges : masks_) {
        context.poll();
        for (const Node edge : edges) {
            require(edge >= 0 && edge <= n_pixels, "a mask must lie within its image");
            mark(edge);
        }
    }
    auto& starts = runs_.starts;
    for (Index at = 0; at < std::ssize(is_start_); ++at) {
        starts_before_.push_back(static_cast<Node>(starts.size()));
        for_each_bit(is_start_[at], [&](int bit) { starts.push_back(Node(at * word_bits + bit)); });
    }

    std::vector<Signature> changes(starts.size());
    starts.pop_back();
    for (Index mask = 0; mask < n_masks(); ++mask) {
        context.poll();
        const Signature key{random_bits(0, 2 * mask), random_bits(0, 2 * mask + 1)};
        for (const Node edge : masks_[mask]) changes[run_at(edge)].toggle(key);
    }

    std::unordered_map<Signature, Node, LowWord> numbers;
    Signature current;
    for (Index run = 0; run < std::ssize(starts); ++run) {
        if (run % 4096 == 0) context.poll();
        current.toggle(changes[run]);
        regions_before_.push_back(static_cast<Node>(numbers.size()));
        runs_.values.push_back(numbers.try_emplace(current, regions_before_.back()).first->second);
    }
    regions_before_.push_back(static_cast<Node>(numbers.size()));
}

Index Refinement::run_at(Node edge) const {
    const Word earlier = is_start_[edge / word_bits] & ((Word{1} << edge % word_bits) - 1);
    return starts_before_[edge / word_bits] + std::popcount(earlier);
}

// Regions are numbered as they first appear, and a mask holds a region if it holds its first run.
// So the edges of a mask, among positions, map to the edges of its row of bits, among regions.
void Refinement::write_members(MatrixView<Word> members, const Context& context) const {
    parallel_for(n_masks(), 16, context, [&](Index begin, Index end) {
        for (Index mask = begin; mask < end; ++mask) {
            const std::span<Word> row = members.rows(mask, mask + 1).flat();
            std::ranges::fill(row, 0);
            const auto toggle_from = [&](Index region) {
                if (region / word_bits < std::ssize(row))
                    row[region / word_bits] ^= Word{1} << region % word_bits;
            };
            for (const Node edge : masks_[mask]) toggle_from(regions_before_[run_at(edge)]);
            if (masks_[mask].size() % 2 == 1) toggle_from(regions_before_.back());
            Word carry = 0;
            for (Word& word : row) {
                for (int shift = 1; shift < word_bits; shift *= 2) word ^= word << shift;
                word ^= carry;
                carry = -(word >> 63);
            }
        }
    });
}

}  // namespace pyncut
