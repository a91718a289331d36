#include "spectral/colouring.hpp"

#include <numeric>
#include <set>
#include <tuple>

#include "graphs/structure.hpp"

namespace pyncut {
namespace {

/// Links visited in undoing choices: about a second.
constexpr Index patience = 5'000'000;

class Search {
  public:
    Search(const SparseGraph<double>& apart, MatrixView<const double> scores,
           const Context& context)
        : apart_(apart),
          scores_(scores),
          context_(context),
          n_colours_(scores.n_cols),
          colours_(apart.size(), -1),
          n_barred_(apart.size()),
          bars_(apart.size(), n_colours_, 0),
          uses_(n_colours_) {}

    Colouring::Outcome colour_component(std::span<const Node> nodes) {
        struct Choice {
            Node node;
            std::vector<Node> options;  // The best last.
        };
        std::vector<Choice> path;
        std::ranges::fill(uses_, 0);
        for (const Node node : nodes) waiting_.insert(key(node));
        while (!waiting_.empty()) {
            const Node next = std::get<2>(*waiting_.begin());
            path.push_back({next, options(next)});
            while (path.back().options.empty()) {
                path.pop_back();
                if (path.empty()) return Colouring::impossible;
                if ((wasted_ += 8 + apart_.max_links(path.back().node)) > patience)
                    return Colouring::abandoned;
                paint(path.back().node, -1);
            }
            paint(path.back().node, path.back().options.back());
            path.back().options.pop_back();
            context_.poll();
        }
        swap_colours(nodes);
        return Colouring::found;
    }

    std::vector<Node> take_colours() { return std::move(colours_); }

  private:
    using Key = std::tuple<Index, Index, Node>;
    Key key(Index node) const { return {-n_barred_[node], -apart_.max_links(node), Node(node)}; }

    /// Colours that no node has yet are all alike to the search, so it tries only the best.
    std::vector<Node> options(Node node) const {
        std::vector<Node> open;
        Node fresh = -1;
        for (Node c = 0; c < n_colours_; ++c) {
            if (uses_[c] > 0 && bars_[node][c] == 0) open.push_back(c);
            if (uses_[c] == 0 && (fresh < 0 || scores_[node][c] > scores_[node][fresh])) fresh = c;
        }
        if (fresh >= 0) open.push_back(fresh);
        std::ranges::stable_sort(open, {}, [&](Node c) { return scores_[node][c]; });
        return open;
    }

    /// Gives a node a colour, or with -1 takes its colour away.
    void paint(Node node, Node colour) {
        const Node changed = colour < 0 ? colours_[node] : colour, step = colour < 0 ? -1 : 1;
        if (colour < 0)
            waiting_.insert(key(node));
        else
            waiting_.erase(key(node));
        colours_[node] = colour;
        uses_[changed] += step;
        for_each_neighbour(apart_, node, [&](Index other, double) {
            if ((bars_[other][changed] += step) != (step > 0)) return;
            const bool waits = waiting_.erase(key(other));
            n_barred_[other] += step;
            if (waits) waiting_.insert(key(other));
        });
    }

    /// An early choice forces later ones, so the component may be better off with two colours
    /// exchanged.
    void swap_colours(std::span<const Node> nodes) {
        std::vector<Node> used, names(n_colours_);
        for (Node c = 0; c < n_colours_; ++c) {
            if (uses_[c] > 0) used.push_back(c);
        }
        const Matrix<double> totals(std::ssize(used), n_colours_, 0.0);
        const auto total = [&](Node colour, Node name) {
            return uses_[colour] > 0
                       ? totals[std::ranges::lower_bound(used, colour) - used.begin()][name]
                       : 0.0;
        };
        for (const Node node : nodes) {
            double* row = totals[std::ranges::lower_bound(used, colours_[node]) - used.begin()];
            for (Index c = 0; c < n_colours_; ++c) row[c] += scores_[node][c];
        }
        std::iota(names.begin(), names.end(), 0);
        for (int sweep = 0; sweep < 3; ++sweep) {
            for (const Node a : used) {
                for (Node b = 0; b < n_colours_; ++b) {
                    if (total(a, names[b]) + total(b, names[a]) >
                        total(a, names[a]) + total(b, names[b]))
                        std::swap(names[a], names[b]);
                }
            }
        }
        for (const Node node : nodes) colours_[node] = names[colours_[node]];
    }

    const SparseGraph<double>& apart_;
    MatrixView<const double> scores_;
    const Context& context_;
    Index n_colours_, wasted_ = 0;
    std::vector<Node> colours_;
    std::vector<Index> n_barred_;  // How many colours a node's neighbours have.
    Matrix<Node> bars_;            // How many of them have each colour.
    std::vector<Index> uses_;      // Of each colour, in this component.
    std::set<Key> waiting_;
};

}  // namespace

Colouring colour(const SparseGraph<double>& apart, MatrixView<const double> scores,
                 const Context& context) {
    const Grouping components = connected_components(apart, context);
    const Members members(components.group, components.n_groups);
    Search search(apart, scores, context);
    // The smallest first, so that an error names few nodes.
    for (Index c = components.n_groups; c-- > 0;) {
        if (const auto outcome = search.colour_component(members[c]))
            return {outcome, {}, {members[c].begin(), members[c].end()}};
    }
    return {Colouring::found, search.take_colours(), {}};
}

}  // namespace pyncut
