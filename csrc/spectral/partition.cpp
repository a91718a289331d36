#include "spectral/partition.hpp"

#include <cmath>
#include <utility>

#include "spectral/rotation.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// Labels with the cut and volume of each class, kept up to date as nodes move.
template <class Graph>
class Classes {
  public:
    Classes(const Graph& graph, std::vector<Node> labels, Index n_classes, const Context& context)
        : graph_(graph),
          context_(context),
          labels_(std::move(labels)),
          degrees_(graph.size()),
          restless_(graph.size()),
          classes_(n_classes),
          links_(n_classes) {
        tally(false);
    }

    /// Sweeps over the nodes on boundaries, and then over the neighbours of those that moved.
    void improve(int max_sweeps) {
        for (bool moved = true; moved && max_sweeps-- > 0;) {
            moved = false;
            for (Index node = 0; node < graph_.size(); ++node) {
                if (node % 256 == 0) context_.poll();
                if (std::exchange(restless_[node], false)) moved |= try_move(node);
            }
        }
    }

    Partition finish() {
        tally(true);  // Running sums lose a small cut that was once a large one.
        Partition result{std::move(labels_)};
        for (const Class& each : classes_) result.ncut += each.ratio();
        std::vector<Node> names(classes_.size(), -1);
        Node n_named = 0;
        for (Node& label : result.labels)
            label = names[label] < 0 ? names[label] = n_named++ : names[label];
        return result;
    }

  private:
    struct Class {
        double cut = 0.0, volume = 0.0, size = 0.0;

        double ratio() const { return volume > 0 ? cut / volume : 0.0; }
        /// The change of the ratio, in a form that stays accurate for a very light node.
        double change(double more_cut, double more_volume) const {
            return (more_cut - more_volume * ratio()) / (volume + more_volume);
        }
    };

    /// With `again`, it reads only the rows that may have a link to another class.
    void tally(bool again) {
        struct Sums {
            const Node* labels;
            Node own;
            double all = 0.0, cut = 0.0;
            void operator()(Index other, double weight) {
                all += weight;
                cut += weight * (labels[other] != own);
            }
        };
        touched_.resize(graph_.size());
        const auto totals =
            parallel_sum(graph_.size(), node_grain(graph_), 3 * std::ssize(classes_), context_,
                         [&](Index begin, Index end, double* sums) {
                             for (Index node = begin; node < end; ++node) {
                                 Sums a{labels_.data(), labels_[node]}, b = a;
                                 if (!again || touched_[node]) {
                                     graph_.for_each_link(node, a, b);
                                     degrees_[node] = a.all + b.all;
                                     touched_[node] = restless_[node] = a.cut + b.cut > 0;
                                 }
                                 double* own = sums + 3 * labels_[node];
                                 own[0] += a.cut + b.cut, own[1] += degrees_[node], own[2] += 1;
                             }
                         });
        for (Index k = 0; k < std::ssize(classes_); ++k)
            classes_[k] = {totals[3 * k], totals[3 * k + 1], totals[3 * k + 2]};
    }

    bool try_move(Index node) {
        const Node own = labels_[node];
        const double degree = degrees_[node];
        // A class whose other nodes weigh next to nothing has no volume to speak of without this
        // one.
        if (classes_[own].size == 1 || classes_[own].volume - degree < 1e-9 * degree) return false;

        double outward = 0.0;
        nearby_.clear();
        for_each_neighbour(graph_, node, [&](Index other, double weight) {
            if (links_[labels_[other]] == 0) nearby_.push_back(labels_[other]);
            links_[labels_[other]] += weight;
            outward += weight;
        });
        const double left_cut = 2 * links_[own] - outward;
        const double leaving = classes_[own].change(left_cut, -degree);
        Node best = own;
        double best_change = -1e-9 * degree / classes_[own].volume, joined_cut = 0.0;
        for (const Node label : nearby_) {
            const double more_cut = outward - 2 * std::exchange(links_[label], 0.0);
            const double change = leaving + classes_[label].change(more_cut, degree);
            if (label != own && change < best_change)
                best = label, best_change = change, joined_cut = more_cut;
        }
        if (best == own) return false;

        classes_[own].cut += left_cut, classes_[own].volume -= degree, classes_[own].size -= 1;
        classes_[best].cut += joined_cut, classes_[best].volume += degree, classes_[best].size += 1;
        labels_[node] = best;
        for_each_neighbour(graph_, node,
                           [&](Index other, double) { touched_[other] = restless_[other] = true; });
        return true;
    }

    const Graph& graph_;
    const Context& context_;
    std::vector<Node> labels_;
    std::vector<double> degrees_;
    std::vector<char> restless_;  // Whether a node is worth trying.
    std::vector<char> touched_;   // Whether it was ever on a boundary.
    std::vector<Class> classes_;
    std::vector<double> links_;  // From the node being tried to each class; otherwise zeros.
    std::vector<Node> nearby_;
};

template <class Graph>
Partition discretize_on(const Graph& graph, MatrixView<const double> vectors, Index n_classes,
                        std::uint64_t seed, const Context& context) {
    // A small graph can afford to polish several candidates to the end.
    const Index effort = 4'000'000 / (graph.n_links() + graph.size());
    Partition best{{}, HUGE_VAL};
    for (auto& labels : rotate_to_labels(vectors, n_classes, 1 + effort, seed, context)) {
        Classes classes(graph, std::move(labels), n_classes, context);
        classes.improve(static_cast<int>(std::min<Index>(4 + 8 * effort, 100)));
        if (Partition next = classes.finish(); next.ncut < best.ncut) best = std::move(next);
    }
    context.report(1.0);
    return best;
}

}  // namespace

Partition discretize(const AnyGraph& graph, MatrixView<const double> vectors, Index n_classes,
                     std::uint64_t seed, const Context& context) {
    return std::visit(
        [&](const auto& each) { return discretize_on(each, vectors, n_classes, seed, context); },
        graph);
}

}  // namespace pyncut
