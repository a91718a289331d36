#include <pybind11/complex.h>

#include "bindings/spectral.hpp"
#include "spectral/directed.hpp"
#include "spectral/influence.hpp"
#include "spectral/merging.hpp"
#include "spectral/partition.hpp"
#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace pyncut::bindings {
namespace {

/// Compressed sparse rows: starts, columns and values.
using Rows = std::tuple<Array<Index>, Array<Node>, Array<double>>;

SparseGraph<double> as_rows(const Rows& rows, Index n_cols) {
    const auto& [starts, cols, values] = rows;
    const auto view = as_span(starts);
    require(!view.empty() && view[0] == 0 && std::ranges::is_sorted(view) &&
                view.back() == values.size(),
            "expected compressed rows");
    return {view, as_labels(cols, values.size(), n_cols), as_span(values)};
}

/// A guided problem for one call, with the arrays that it views and the levels that it was solved
/// on.
class Guided {
  public:
    Guided(const Graph& base, const Graph& extra, const Array<double>& regularization,
           const Context& context)
        : arrays_(py::make_tuple(base.arrays, extra.arrays)) {
        require(base.size <= extra.size && regularization.size() == extra.size,
                "expected a value per node");
        const auto amounts = as_span(regularization);
        without_gil([&] {
            problem_.emplace(base.view, std::get<SparseGraph<double>>(extra.view), amounts,
                             context);
        });
    }

    Index size() const { return problem_->size(); }
    Array<double> mass() const { return Array<double>(size(), problem_->mass().data()); }
    double lower_bound() const { return problem_->lower_bound(); }
    Index n_free() const {
        return size() - (problem_->projector() ? problem_->projector()->rank() : 0);
    }

    py::tuple transitions(const Array<Node>& nodes) const {
        const auto view = as_labels(nodes, nodes.size(), size());
        const OwnedGraph rows = without_gil([&] { return problem_->transitions(view); });
        return py::make_tuple(to_array(rows.weights), to_array(rows.neighbours),
                              to_array(rows.starts));
    }

    void constrain(const Array<Node>& ties, Index n_ties, const Rows& averages,
                   const Array<Node>& sets, const Context& context) {
        const Equalities equalities{as_labels(ties, size(), n_ties, -1), n_ties,
                                    as_rows(averages, size()), as_span(sets)};
        require(sets.size() == equalities.averages.size(), "expected a set per average");
        arrays_ = py::make_tuple(arrays_, ties, averages, sets);
        without_gil([&] { problem_->constrain(equalities, context); });
    }

    py::tuple solve(Index n_vectors, const std::string& solver, double tolerance,
                    Index max_products, std::uint64_t seed, const Context& context) {
        require(n_vectors <= n_free(), "expected at most one vector per free direction");
        const Target target{n_vectors, tolerance, max_products, seed};
        return embedding_of(size(), target, [&](MatrixView<double> vectors) {
            return embed(*problem_, problem_->null_space(), target, solver_named(solver), levels_,
                         vectors, context);
        });
    }

    /// `L x`, less the forces that the constraints bear, and x made to meet them.
    py::tuple apply(const Array<double>& vector, const Context& context) const {
        require(vector.size() == size(), "expected a value per node");
        Array<double> padded({size(), simd_padding}), product({size(), simd_padding});
        const auto x = as_mutable_matrix(padded), lx = as_mutable_matrix(product);
        const auto values = as_span(vector);
        without_gil([&] {
            for (Index i = 0; i < size(); ++i) std::fill_n(x[i], simd_padding, values[i]);
            parallel_for(size(), 256, context, [&](Index begin, Index end) {
                problem_->multiply(x, begin, lx.rows(begin, end));
            });
            if (const Projector* projector = problem_->projector()) {
                projector->project(x, context), projector->project_products(lx, context);
            }
        });
        return py::make_tuple(product, padded);
    }

    Array<double> influence(const Rows& sources, double shift, const Context& context) {
        const auto rows = as_rows(sources, size());
        Array<double> fields({size(), rows.size()});
        const auto view = as_mutable_matrix(fields);
        without_gil([&] {
            if (!levels_) levels_ = make_levels(*problem_, 1, Solver::multilevel, context);
            spread_influence(*problem_, levels_.get(), rows, shift, view, context);
        });
        return fields;
    }

    Array<Node> merged_labels(Index n_classes, const Context& context) const {
        require(n_classes > 0 && n_classes <= size(), "expected a node per class");
        return to_array(without_gil([&] {
            return Merging(*problem_, levels_.get(), n_classes, 0.0, context)
                .labels(n_classes, context);
        }));
    }

    Array<Node> merged_pieces(const Context& context) const {
        // Two layers with a third between them have no relation, and a faint link must not join
        // them.
        constexpr double least_share = 1e-3;
        return to_array(without_gil(
            [&] { return Merging(*problem_, levels_.get(), 1, least_share, context).pieces(); }));
    }

    /// Returns (labels, ncut), or else whether no labels can exist, and the units in the way.
    py::tuple partition(const std::vector<Array<double>>& bases,
                        const std::vector<Array<Node>>& labels, const Array<Node>& units,
                        const Rows& apart, Index n_classes, std::uint64_t seed,
                        const Context& context) const {
        const Index n_units = std::get<0>(apart).size() - 1;
        const Rules rules{as_labels(units, size(), n_units + 1), as_rows(apart, n_units)};
        require(n_classes > 0 && n_classes <= size() && !(bases.empty() && labels.empty()),
                "expected classes and starts");
        Starts starts;
        for (const auto& basis : bases) {
            const auto view = starts.bases.emplace_back(as_matrix(basis));
            require(view.n_rows == size() && view.n_cols >= n_classes,
                    "expected a vector per class");
        }
        for (const auto& each : labels) {
            const auto view = as_labels(each, size(), n_classes);
            starts.labels.emplace_back(view.begin(), view.end());
        }
        load_lapack();
        const auto result = without_gil([&] {
            return discretize(*problem_, rules, std::move(starts), n_classes, seed, context);
        });
        if (const auto* found = std::get_if<Partition>(&result))
            return py::make_tuple(to_array(found->labels), found->ncut);
        const auto& failure = std::get<Colouring>(result);
        return py::make_tuple(to_array(failure.culprits), failure.outcome == Colouring::impossible
                                                              ? "impossible"
                                                              : "abandoned");
    }

  private:
    py::tuple arrays_;
    std::optional<GuidedLaplacian> problem_;
    std::unique_ptr<Levels> levels_;
};

py::tuple embed_directed(const Graph& graph, const Array<Node>& rows, const Array<Node>& cols,
                         const Array<std::complex<double>>& values, const Array<double>& more_mass,
                         Index n_vectors, const std::string& solver, double tolerance,
                         Index max_products, std::uint64_t seed, const Context& context) {
    require(more_mass.size() == graph.size && graph.size < (1 << 30), "expected a mass per node");
    const auto from = as_labels(rows, values.size(), graph.size),
               to = as_labels(cols, values.size(), graph.size);
    const auto weights = as_span(values);
    const auto mass = as_span(more_mass);
    const Target target{n_vectors, tolerance, max_products, seed};
    return embedding_of(2 * graph.size, target, [&](MatrixView<double> vectors) {
        std::vector<HermitianEntry> entries;
        for (std::size_t i = 0; i < weights.size(); ++i)
            entries.push_back({from[i], to[i], weights[i]});
        const DirectedLaplacian problem(std::make_unique<Laplacian>(graph.view, mass, context),
                                        std::move(entries));
        const auto levels = make_levels(problem, n_vectors, solver_named(solver), context);
        return solve(problem, levels.get(), target, vectors, context);
    });
}

}  // namespace

void bind_guided(py::module_& module) {
    py::class_<Guided>(module, "Guided")
        .def(py::init<const Graph&, const Graph&, const Array<double>&, const Context&>())
        .def_property_readonly("size", &Guided::size)
        .def_property_readonly("n_free", &Guided::n_free)
        .def_property_readonly("mass", &Guided::mass)
        .def_property_readonly("lower_bound", &Guided::lower_bound)
        .def("transitions", &Guided::transitions)
        .def("constrain", &Guided::constrain)
        .def("solve", &Guided::solve)
        .def("apply", &Guided::apply)
        .def("influence", &Guided::influence)
        .def("merged_labels", &Guided::merged_labels)
        .def("merged_pieces", &Guided::merged_pieces)
        .def("discretize", &Guided::partition);
    module.def("directed_embedding", &embed_directed);
}

}  // namespace pyncut::bindings
