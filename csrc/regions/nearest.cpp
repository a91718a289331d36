#include "regions/nearest.hpp"

#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>

namespace pyncut {

void nearest_labels(MatrixView<const Node> pairs, const double* lengths, const Node* seeds,
                    MatrixView<Node> labels, MatrixView<double> distances, const Context& context) {
    const Index n = labels.n_rows;
    std::vector<Index> starts(n + 1), ends(pairs.size());  // Each node's entries of `pairs`.
    for (const Node node : pairs.flat()) ++starts[node];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Index entry = 0; entry < pairs.size(); ++entry) ends[--starts[pairs.data[entry]]] = entry;

    // Dijkstra's search for all labels at once. A label that is not among a node's nearest is not
    // among those of any node that it would reach through it, so its search may end there.
    std::ranges::fill(labels.flat(), -1);
    std::ranges::fill(distances.flat(), HUGE_VAL);
    const auto free_slot = [&](Node node, Node label) -> Index {
        for (Index k = 0; k < labels.n_cols && labels[node][k] != label; ++k) {
            if (labels[node][k] < 0) return k;
        }
        return -1;
    };
    using Arrival = std::tuple<double, Node, Node>;  // Distance, label, node.
    std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> queue;
    for (Node node = 0; node < n; ++node) {
        if (seeds[node] >= 0) queue.emplace(0.0, seeds[node], node);
    }
    for (Index n_done = 0; !queue.empty(); ++n_done) {
        if (n_done % 4096 == 0) context.poll();
        const auto [distance, label, node] = queue.top();
        queue.pop();
        const Index slot = free_slot(node, label);
        if (slot < 0) continue;
        labels[node][slot] = label, distances[node][slot] = distance;
        for (Index i = starts[node]; i < starts[node + 1]; ++i) {
            const Node other = pairs.data[ends[i] ^ 1];
            if (free_slot(other, label) >= 0)
                queue.emplace(distance + lengths[ends[i] / 2], label, other);
        }
    }
}

void spread_seeds(GridView<const Node> regions, std::span<const Index> places, const Node* labels,
                  Node* spread, const Context& context) {
    const Shape shape = regions.shape, strides{shape[1] * shape[2], shape[2], 1};
    std::fill_n(spread, regions.n_pixels(), -1);
    std::vector<Node> reached;
    const auto reach = [&](Index pixel, Node label) {
        if (spread[pixel] >= 0 || label < 0) return;
        spread[pixel] = label;
        reached.push_back(Node(pixel));
    };
    for (Index i = 0; i < std::ssize(places); ++i) reach(places[i], labels[i]);
    for (Index done = 0; done < std::ssize(reached); ++done) {
        const Index pixel = reached[done];
        for (int axis = 0; axis < 3; ++axis) {
            const Index at = pixel / strides[axis] % shape[axis];
            for (const Index step : {-1, 1}) {
                const Index other = pixel + step * strides[axis];
                if (at + step >= 0 && at + step < shape[axis] &&
                    regions.data[other] == regions.data[pixel])
                    reach(other, spread[pixel]);
            }
        }
        if (done % 4096 == 0) context.poll();
    }
}

}  // namespace pyncut
