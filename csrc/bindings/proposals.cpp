#include "bindings/common.hpp"
#include "proposals/dendrogram.hpp"
#include "proposals/forest.hpp"
#include "proposals/outlines.hpp"
#include "proposals/selection.hpp"
#include "proposals/sums.hpp"
#include "proposals/sweeps.hpp"

namespace pyncut::bindings {
namespace {

/// The links between regions, whose weights differ from call to call.
struct Adjacency {
    Adjacency(const Array<Index>& starts, const Array<Node>& heads) : starts(starts), heads(heads) {
        const auto offsets = as_span(starts);
        require(offsets.size() > 1 && offsets[0] == 0 && std::ranges::is_sorted(offsets) &&
                    offsets.back() == heads.size(),
                "expected compressed rows");
        for (const Node head : as_span(heads)) {
            require(head >= 0 && head < starts.size() - 1, "expected links between the regions");
        }
    }

    SparseGraph<float> with(const Array<float>& weights) const {
        require(weights.size() == heads.size(), "expected one weight per link");
        return {as_span(starts), as_span(heads), as_span(weights)};
    }

    Array<Index> starts;
    Array<Node> heads;
};

/// Returns a new matrix with a row per mask, filled by `kernel(view)`.
template <class T, class Kernel>
Array<T> per_mask(const Array<Word>& pool, Index n_cols, const Kernel& kernel) {
    Array<T> result({as_matrix(pool).n_rows, n_cols});
    const auto view = as_mutable_matrix(result);
    without_gil([&] { kernel(view); });
    return result;
}

py::tuple leaves(const Array<Node>& pairs) {
    Array<Node> places(as_matrix(pairs).n_rows + 1), closers(places.size() - 1);
    order_leaves(as_matrix(pairs), as_mutable_span(places), as_mutable_span(closers));
    return py::make_tuple(places, closers);
}

Array<Word> sweeps(const Adjacency& links, const Array<float>& weights, const Array<float>& areas,
                   const Array<Node>& firsts, const Array<float>& gains,
                   const Array<double>& lambdas, double least_area, const Context& context) {
    const SweepJobs jobs{links.with(weights), as_span(areas),   as_span(firsts),
                         as_matrix(gains),    as_span(lambdas), least_area};
    return to_array(without_gil([&] { return sweep_masks(jobs, context); }));
}

Array<double> sum_regions(const Array<Word>& pool, const Array<double>& table,
                          const Context& context) {
    return per_mask<double>(pool, as_matrix(table).n_cols, [&](auto sums) {
        region_sums(as_matrix(pool), as_matrix(table), sums, context);
    });
}

Array<double> sum_links(const Array<Word>& pool, const Adjacency& links,
                        const Array<float>& weights, const Array<float>& table,
                        const Context& context) {
    return per_mask<double>(pool, as_matrix(table).n_cols + 2, [&](auto sums) {
        link_sums(as_matrix(pool), links.with(weights), as_matrix(table), sums, context);
    });
}

Array<float> histograms(const Array<Word>& pool, const Array<Node>& regions, Index n_regions,
                        const Array<std::uint8_t>& codes, double share, const Context& context) {
    return per_mask<float>(pool, 2, [&](auto results) {
        compare_histograms(as_matrix(pool), as_span(regions), n_regions, as_span(codes), share,
                           results, context);
    });
}

Array<float> outlines(const Array<Word>& pool, const Array<Node>& regions, Index n_regions,
                      const Context& context) {
    return per_mask<float>(pool, sizeof(Outline) / sizeof(float), [&](auto results) {
        const std::span rows(reinterpret_cast<Outline*>(results.data), results.n_rows);
        trace_outlines(as_matrix(pool), as_matrix(regions), n_regions, rows, context);
    });
}

py::tuple select(const Array<Word>& pool, const Array<Node>& regions, const Array<float>& scores,
                 double penalty, double max_overlap, Index max_count, const Context& context) {
    const Selection result = without_gil([&] {
        return select_masks(as_matrix(pool), as_matrix(regions), as_span(scores),
                            {penalty, max_overlap, max_count}, context);
    });
    return py::make_tuple(to_array(result.masks), to_array(result.merits));
}

Forest make_forest(const Array<Node>& roots, const Array<Node>& children,
                   const Array<Node>& features, const Array<float>& values, Index n_features) {
    return {as_span(roots), as_span(children), as_span(features), as_span(values), n_features};
}

Array<float> predict(const Forest& forest, const Array<float>& rows, const Context& context) {
    Array<float> means(as_matrix(rows).n_rows);
    const auto view = as_mutable_span(means);
    without_gil([&] { forest.predict(as_matrix(rows), view, context); });
    return means;
}

}  // namespace

void bind_proposals(py::module_& module) {
    py::class_<Adjacency>(module, "Adjacency").def(py::init<Array<Index>, Array<Node>>());
    py::class_<Forest>(module, "Forest").def(py::init(&make_forest)).def("predict", &predict);
    module.def("order_leaves", &leaves);
    module.def("sweep_masks", &sweeps);
    module.def("region_sums", &sum_regions);
    module.def("link_sums", &sum_links);
    module.def("compare_histograms", &histograms);
    module.def("trace_outlines", &outlines);
    module.def("select_masks", &select);
}

}  // namespace pyncut::bindings
