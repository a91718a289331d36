#pragma once

#include <numeric>
#include <vector>

#include "support/views.hpp"

namespace pyncut {

/// Union-find in which a set is always named by its smallest member.
class DisjointSets {
  public:
    explicit DisjointSets(Index n) : parent_(n) { std::iota(parent_.begin(), parent_.end(), 0); }

    Node find(Index member) {
        auto node = static_cast<Node>(member);
        while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
        return node;
    }

    /// Returns the name of the union.
    Node join(Index first, Index second) {
        const Node a = find(first), b = find(second);
        return parent_[std::max(a, b)] = std::min(a, b);
    }

    /// Numbers the sets from 0 in the order of their first members, and returns their count.
    Node number(std::span<Node> labels) {
        Node n_sets = 0;
        for (Index i = 0; i < std::ssize(parent_); ++i) {
            labels[i] = parent_[i] == i ? n_sets++ : labels[parent_[i]];
        }
        return n_sets;
    }

  private:
    std::vector<Node> parent_;
};

}  // namespace pyncut
