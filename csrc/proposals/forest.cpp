#include "proposals/forest.hpp"

#include <cmath>

#include "support/parallel.hpp"

namespace pyncut {

Forest::Forest(std::span<const Node> roots, std::span<const Node> children,
               std::span<const Node> features, std::span<const float> values, Index n_features)
    : roots_(roots.begin(), roots.end()), n_features_(n_features) {
    const Index n = std::ssize(values);
    require(std::ssize(children) == n && std::ssize(features) == n && n < Index{1} << 31,
            "the trees' arrays differ in length");
    require(!roots.empty() && n_features > 0, "there are no trees, or no features");
    for (const Node root : roots) require(root >= 0 && root < n, "a root is not a node");
    for (Node i = 0; i < n; ++i) {
        require(std::isfinite(values[i]), "a node's value is not finite");
        if (children[i] == 0) {
            splits_.push_back({INFINITY, 0, i, values[i]});
            continue;
        }
        require(children[i] > 0 && children[i] < n - i - 1, "a child does not follow its parent");
        require(features[i] >= 0 && features[i] < n_features, "a node reads an unknown feature");
        splits_.push_back({values[i], features[i], i + children[i], 0});
    }
}

void Forest::predict(MatrixView<const float> rows, std::span<float> means,
                     const Context& context) const {
    require(rows.n_cols == n_features_, "expected one column per feature");
    constexpr Index n_lanes = 16;
    parallel_for(rows.n_rows, 512, context, [&](Index begin, Index end) {
        std::vector<float> sums(round_up(end - begin, n_lanes));
        for (const Node root : roots_) {  // One tree at a time, while it is in the cache.
            for (Index first = begin; first < end; first += n_lanes) {
                std::array<const float*, n_lanes> lanes;
                std::array<Node, n_lanes> nodes;
                nodes.fill(root);
                for (Index k = 0; k < n_lanes; ++k) lanes[k] = rows[std::min(first + k, end - 1)];
                for (Node moved = 1; moved != 0;) {
                    moved = 0;
                    for (Index k = 0; k < n_lanes; ++k) {
                        const Split& split = splits_[nodes[k]];
                        const Node next = split.child + (lanes[k][split.feature] > split.threshold);
                        moved |= next ^ nodes[k];
                        nodes[k] = next;
                    }
                }
                for (Index k = 0; k < n_lanes; ++k)
                    sums[first - begin + k] += splits_[nodes[k]].value;
            }
            context.poll();
        }
        for (Index row = begin; row < end; ++row) means[row] = sums[row - begin] / roots_.size();
    });
}

}  // namespace pyncut
