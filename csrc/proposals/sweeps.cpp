#include "proposals/sweeps.hpp"

#include <cmath>
#include <numeric>

#include "flow/parametric.hpp"
#include "support/disjoint_sets.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

// Less growth than this gives a mask that the clustering on overlap would reject anyway.
constexpr double least_growth = 1.05;

/// Returns the lambda at which each node enters. The seeds are taken out of the graph first, so a
/// sweep in a small window is a small problem.
std::vector<double> solve(const SweepJobs& jobs, const float* gains, const Context& context) {
    const Index n = jobs.graph.size();
    std::vector<Node> numbers(n), free;
    for (Node node = 0; node < n; ++node) {
        numbers[node] = static_cast<Node>(free.size());
        if (std::isfinite(gains[node])) free.push_back(node);
    }
    std::vector<double> entries(n);
    std::transform(gains, gains + n, entries.begin(), std::negate());
    if (free.empty()) return entries;

    std::vector<Index> starts{0};
    std::vector<Node> heads;
    std::vector<float> weights;
    std::vector<double> source, slope, found(free.size());
    for (const Node node : free) {
        double gain = gains[node];
        for (Index link = jobs.graph.starts[node]; link < jobs.graph.starts[node + 1]; ++link) {
            const Node head = jobs.graph.neighbours[link];
            if (std::isfinite(gains[head])) {
                heads.push_back(numbers[head]);
                weights.push_back(jobs.graph.weights[link]);
            } else {
                gain += std::copysign(jobs.graph.weights[link], gains[head]);
            }
        }
        starts.push_back(std::ssize(heads));
        source.push_back(gain);
        slope.push_back(jobs.areas[node]);
    }
    const AnyLinks links = SparseLinks(starts, heads, Numbers(weights.data()), context);
    parametric_min_cut({links, Numbers(source.data()), {}}, {Numbers(slope.data()), jobs.lambdas},
                       found, context);
    for (const Node node : free) entries[node] = found[numbers[node]];
    return entries;
}

/// Follows the connected pieces of a foreground as nodes enter it.
class Growth {
  public:
    Growth(const SweepJobs& jobs, std::vector<Word>& pool)
        : jobs_(jobs),
          pool_(pool),
          sets_(jobs.graph.size()),
          areas_(jobs.graph.size()),
          told_(jobs.graph.size()) {}

    void add(Node node) {
        areas_[node] = jobs_.areas[node];
        nodes_.push_back(node);
        for_each_neighbour(jobs_.graph, node, [&](Index other, float) {
            const Node a = sets_.find(node), b = sets_.find(other);
            if (a == b || areas_[b] == 0) return;
            const Node root = sets_.join(a, b);
            areas_[root] = areas_[a] + areas_[b];
            told_[root] = std::max(told_[a], told_[b]);
        });
    }

    void write_masks() {
        for (const Node root : nodes_) {
            if (sets_.find(root) != root) continue;
            if (areas_[root] < std::max(jobs_.least_area, least_growth * told_[root])) continue;
            told_[root] = areas_[root];
            write(root);
        }
    }

  private:
    void write(Node root) {
        const std::size_t start = pool_.size();
        pool_.resize(start + ceil_div(jobs_.firsts.back(), word_bits));
        for (const Node node : nodes_) {
            if (sets_.find(node) != root) continue;
            for (Index region = jobs_.firsts[node]; region < jobs_.firsts[node + 1]; ++region) {
                pool_[start + region / word_bits] |= Word{1} << (region % word_bits);
            }
        }
    }

    const SweepJobs& jobs_;
    std::vector<Word>& pool_;
    DisjointSets sets_;
    std::vector<Node> nodes_;
    std::vector<double> areas_, told_;  // Of each piece: now, and when it was last written.
};

}  // namespace

std::vector<Word> sweep_masks(const SweepJobs& jobs, const Context& context) {
    const Index n = jobs.graph.size();
    require(std::ssize(jobs.areas) == n && jobs.gains.n_cols == n, "expected one value per node");
    require(std::ssize(jobs.firsts) == n + 1 && jobs.firsts[0] == 0 &&
                std::ranges::is_sorted(jobs.firsts),
            "expected ascending ranges of regions");
    std::vector<std::vector<Word>> pools(jobs.gains.n_rows);
    parallel_for(jobs.gains.n_rows, 1, context, [&](Index job, Index) {
        const Context own(1, [&](double) { context.poll(); });  // Its progress is not the job's.
        const std::vector<double> entries = solve(jobs, jobs.gains[job], own);
        std::vector<Node> order;
        for (Node node = 0; node < n; ++node) {
            if (entries[node] < INFINITY) order.push_back(node);
        }
        std::ranges::sort(order, {}, [&](Node node) { return std::pair(entries[node], node); });
        Growth growth(jobs, pools[job]);
        for (std::size_t i = 0; i < order.size(); ++i) {
            growth.add(order[i]);
            if (i + 1 == order.size() || entries[order[i + 1]] > entries[order[i]]) {
                growth.write_masks();
                context.poll();
            }
        }
    });
    std::vector<Word> all;
    for (const auto& pool : pools) all.insert(all.end(), pool.begin(), pool.end());
    return all;
}

}  // namespace pyncut
