// What a minimum cut is asked about: links, and each node's two costs, as the caller stores them.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

__extension__ using Int128 = __int128;

/// A view of numbers of any of three types, so that no input is copied or rounded on its way in.
class Numbers {
  public:
    Numbers() = default;

    /// A step of 0 repeats one number for every index.
    template <class T>
    explicit Numbers(const T* data, Index step = 1) : data_(data), step_(step) {}

    bool repeats() const { return step_ == 0; }
    bool whole() const { return std::holds_alternative<const std::int64_t*>(data_); }

    /// Returns `use(view)`, where `view(index)` gives a number in its own type.
    template <class Use>
    [[gnu::always_inline]] auto visit(const Use& use) const {
        const auto view = [step = step_](auto* data) {
            return [=](Index index) { return data[index * step]; };
        };
        if (auto* data = std::get_if<const double*>(&data_)) return use(view(*data));
        if (auto* data = std::get_if<const float*>(&data_)) return use(view(*data));
        return use(view(*std::get_if<const std::int64_t*>(&data_)));
    }

    template <class T>
    [[gnu::always_inline]] T as(Index index) const {
        return visit([&](auto view) { return static_cast<T>(view(index)); });
    }

    double operator[](Index index) const { return as<double>(index); }

  private:
    static constexpr std::int64_t zero = 0;
    std::variant<const std::int64_t*, const float*, const double*> data_ = &zero;
    Index step_ = 0;
};

/// Undirected links without indices: entry `i * offsets.size() + k` joins i and `i + offsets[k]`.
struct GridLinks {
    GridLinks(Index n_nodes, std::span<const Index> offsets, Numbers capacities);

    Index n_nodes;
    std::span<const Index> offsets;  // Positive.
    Numbers capacities;
    Index n_entries;
    Index max_degree;
    Index reach = 0;  // The largest difference between the ends of a link.

    /// Calls `visit(head, entry)` for each link that leaves `node`.
    template <class Visit>
    void for_each_entry(Index node, const Visit& visit) const {
        const Index width = std::ssize(offsets);
        for (Index k = 0; k < width; ++k) {
            if (node + offsets[k] < n_nodes) visit(node + offsets[k], node * width + k);
            if (node >= offsets[k]) visit(node - offsets[k], (node - offsets[k]) * width + k);
        }
    }
};

/// Directed links in compressed rows, which need be neither sorted nor free of duplicates.
///
/// A flow needs an arc in each direction. A node's arcs are its own entries, and then one for each
/// entry that points at it and has no mirror among those.
struct SparseLinks {
    /// Checks the untrusted indices, and pairs the entries.
    SparseLinks(std::span<const Index> starts, std::span<const Node> heads, Numbers capacities,
                const Context& context);

    Index n_nodes;
    std::span<const Index> starts;
    std::span<const Node> heads;
    Numbers capacities;
    Index n_entries;
    Index max_degree = 0;
    Index reach = 0;
    std::vector<Index> first_arcs;  // Per node, and then the total.
    std::vector<Node> twins;        // Per entry: which of its head's arcs leads back.

    Index n_own(Index node) const { return starts[node + 1] - starts[node]; }

    template <class Visit>
    void for_each_entry(Index node, const Visit& visit) const {
        for (Index entry = starts[node]; entry < starts[node + 1]; ++entry) {
            visit(Index{heads[entry]}, entry);
        }
    }
};

using AnyLinks = std::variant<GridLinks, SparseLinks>;

/// Node i pays `source[i]` in the background and `sink[i]` in the foreground; infinity pins it.
/// A link is paid when it leads from the foreground to the background.
struct CutProblem {
    const AnyLinks& links;
    Numbers source;
    Numbers sink;

    Index size() const {
        return std::visit([](const auto& each) { return each.n_nodes; }, links);
    }
};

/// Throws the error for an infinite link that the pins leave no choice but to cut.
[[noreturn]] void refuse_to_cut(Index tail, Index head);

}  // namespace pyncut
