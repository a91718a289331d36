#include "proposals/dendrogram.hpp"

#include "support/disjoint_sets.hpp"

namespace pyncut {

void order_leaves(MatrixView<const Node> pairs, std::span<Node> places, std::span<Node> closers) {
    const Index n = std::ssize(places);
    require(pairs.n_rows == n - 1 && pairs.n_cols == 2, "expected n - 1 pairs");
    // Each set is a linked list that begins at the leaf which names the set.
    DisjointSets sets(n);
    std::vector<Node> last(n), next(n), closer_after(n);
    std::iota(last.begin(), last.end(), 0);
    for (Node merge = 0; merge < n - 1; ++merge) {
        const auto [low, high] = std::minmax(pairs[merge][0], pairs[merge][1]);
        require(low >= 0 && high < n, "expected pairs of leaves");
        const auto [first, second] = std::minmax({sets.find(low), sets.find(high)});
        require(first != second, "expected merges that form a tree");
        sets.join(first, second);
        next[last[first]] = second;
        closer_after[last[first]] = merge;
        last[first] = last[second];
    }
    for (Node place = 0, leaf = 0; place < n; ++place, leaf = next[leaf]) {
        places[leaf] = place;
        if (place < n - 1) closers[place] = closer_after[leaf];
    }
}

}  // namespace pyncut
