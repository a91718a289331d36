#include "spectral/multilevel.hpp"

#include <numeric>

#include "spectral/convergence.hpp"
#include "spectral/lanczos.hpp"
#include "spectral/tall.hpp"
#include "support/parallel.hpp"

namespace pyncut {
namespace {

/// Above this, modes that live within the groups start to mingle with the coarse ones.
constexpr double trusted_values = 0.05;

/// How far a value is on the way to those of the modes within groups, which regularization lifts.
double height(const Problem& problem, double value) {
    return value - std::max(problem.lower_bound(), 0.0);
}

/// The share of the true inverse that multigrid delivers on the smooth vectors in hand. The error
/// estimates rest on that inverse, so a weak hierarchy must not be taken at its word.
template <class Real>
double credibility(const Problem& problem, const Eigenpairs<Real>& pairs,
                   Multigrid<Real>& multigrid, double shift, const Context& context,
                   MatrixView<Real> scratch) {
    const auto mass = problem.mass();
    parallel_for(problem.size(), 1024, context, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            for (Index c = 0; c < scratch.n_cols; ++c)
                scratch[i][c] = Real(mass[i]) * pairs.vectors.x[i][c];
        }
    });
    const auto inverses = multigrid.solve_coarse(scratch, shift);
    double least = 1.0;
    for (Index c = 0; c < scratch.n_cols && height(problem, pairs.values[c]) < 4 * trusted_values;
         ++c)
        least = std::min(least, inverses[c] * (pairs.values[c] + shift));
    return least;
}

/// Improves `pairs` on one level by LOBPCG (Knyazev 2001) until they meet the target. `lowest` is
/// the least value that is known from other levels.
template <class Real>
void refine(const Levels& levels, Index level, const Target& target, double lowest,
            Eigenpairs<Real>& pairs, const Context& context) {
    const Problem& problem = levels.problem(level);
    const Index n = problem.size(), width = pairs.vectors.width();
    const Subspace<Real> subspace(problem, context);
    Multigrid<Real> multigrid(levels, level, width, context);
    Block<Real> correction(n, width), step;
    Convergence<Real> convergence(problem, target, level > 0 ? 4 : 0, 10, context);

    // Values that have settled no longer hold the origin down. Multigrid then magnifies their
    // vectors, which does no harm, since those are in the block.
    Index n_settled = 0;
    // The shift keeps nearly separate pieces from magnifying rounding errors without bound.
    const auto origin = [&] {
        return levels.origin(
            n_settled ? pairs.values[n_settled] : std::min(lowest, pairs.values[0]),
            pairs.values.back());
    };
    const auto shift = [&] {
        return (0.1 * (pairs.values[target.n_wanted - 1] - origin()) + 1e-13) - origin();
    };
    // Local modes are partly beyond the coarse levels by nature, so they say nothing of its worth.
    const double least_caution =
        level > 0 ? 1
        : problem.lower_bound() != 0
            ? 3
            : 2 / credibility<Real>(problem, pairs, multigrid, shift(), context, correction.x);
    // In a guided problem, a round also gains little when a new mode is just coming in.
    const bool is_plain = problem.lower_bound() == 0 && !problem.projector();
    double last_energy = HUGE_VAL, doubt = 1;

    for (int round = 0;; ++round) {
        subspace.measure(pairs, correction.x);
        const auto energies = multigrid.solve_coarse(correction.x, shift());

        // A round that gains little shows that multigrid is blind to some mode, and so are the
        // estimates that rest on it.
        const double energy = std::reduce(energies.begin(), energies.begin() + target.n_wanted);
        if (level == 0)
            doubt = std::max(is_plain ? doubt : 1, 0.5 / std::max(1 - energy / last_energy, 0.05));
        last_energy = energy + 1e-300;
        const double caution = least_caution * doubt;

        // A value is off by about r' (L - value M)^-1 r, taken outside the block. The second term
        // is for the modes within groups, whose values are seldom below a third.
        const auto distance = [&](Index i, double least_gap) {
            const double gap = std::max(
                1 - (pairs.values[i] - origin()) / (pairs.values.back() - origin() + 1e-13),
                least_gap);
            return caution * (energies[i] / gap + 3 * pairs.residuals[i] * pairs.residuals[i]);
        };
        // A spare vector that is still far off may yet turn out to be one of the wanted ones.
        double lowest_spare = HUGE_VAL;
        for (Index i = target.n_wanted; i < width && level == 0; ++i) {
            lowest_spare = std::min(lowest_spare, pairs.values[i] - distance(i, 0.3));
        }
        const auto error = [&](Index i) {
            return std::max(distance(i, 0.1), pairs.values[i] - lowest_spare);
        };
        if (convergence.ends(pairs, error) || pairs.n_products + 2 > target.max_products) return;

        for (n_settled = 0; n_settled + 1 < target.n_wanted; ++n_settled) {
            if (!(distance(n_settled, 0.1) < -0.1 * pairs.values[n_settled])) break;
        }

        if (convergence.has_stalled()) {
            multigrid.finish_additively(correction.x);
        } else {
            multigrid.finish(correction.x, correction.lx);
        }
        problem.project(correction.x, context);
        // An exact vector's correction is only rounding error, which need not be feasible.
        for (Index c = 0; c < width; ++c) {
            if (pairs.residuals[c] > 1e-15) continue;
            for (Index i = 0; i < n; ++i) correction.x[i][c] = 0;
        }
        typename Subspace<Real>::Basis basis{&pairs.vectors, &correction};
        // The previous step costs as much again to use, and pays only in a long run.
        if (step.x.data) basis.insert(basis.begin() + 1, &step);
        if (round == 3) step = Block<Real>(n, width);
        pairs.values = subspace.extract(basis, pairs.vectors, step.x.data ? &step : nullptr);
        pairs.n_products += 2;
    }
}

/// Whether many nodes found no group, as in dense random or bipartite parts. The levels below
/// group them regardless, perhaps across bridges, and LOBPCG would then never see some modes.
bool resists_grouping(const Levels& levels) {
    Index n_alone = 0;
    for (Index group = 0; group < levels.problem(1).size(); ++group)
        n_alone += levels.members(0)[group].size() == 1;
    return 20 * n_alone > levels.problem(0).size();
}

template <class Real>
Eigenpairs<Real> solve_coarse(const Levels& levels, const Target& target, const Context& context) {
    const Problem& problem = levels.problem(1);
    if (levels.size() == 2 || is_small(problem, target.n_wanted))
        return lanczos<Real>(problem, target, context);
    if (resists_grouping(levels)) {
        Target patient = target;
        patient.max_products *= 10;
        if (auto pairs = lanczos<Real>(problem, patient, context); pairs.converged) return pairs;
    }
    // A random start, since the levels below have merged away this one's nearly separate nodes.
    const Subspace<Real> subspace(problem, context);
    Eigenpairs<Real> pairs{Block<Real>(problem.size(), block_width(target.n_wanted)), {}, {}};
    subspace.randomize(pairs.vectors.x, target.seed);
    pairs.values = subspace.extract({&pairs.vectors}, pairs.vectors);
    refine(levels, 1, target, HUGE_VAL, pairs, context);
    return pairs;
}

/// The best pairs in the span of the coarse vectors, interpolated and smoothed.
template <class Real>
Eigenpairs<Real> lift(const Levels& levels, const Eigenpairs<Real>& coarse,
                      const Context& context) {
    const Problem& problem = levels.problem(0);
    const auto mass = problem.mass(), relaxation = problem.relaxation();
    Eigenpairs<Real> pairs{Block<Real>(problem.size(), coarse.vectors.width()), {}, {}, 2};
    Block<Real>& block = pairs.vectors;
    const MatrixView<Real> rough = block.lx;
    interpolate<Real>(levels.group(0), coarse.vectors.x, rough, false, context);
    parallel_for(problem.size(), run_length, context, [&](Index begin, Index end) {
        problem.multiply(rough, begin, block.x.rows(begin, end));
        for (Index i = begin; i < end; ++i) {
            const auto divisor = Real(std::max(relaxation[i], mass[i]));
            Real* __restrict x = block.x[i];
            for (Index c = 0; c < rough.n_cols; ++c) x[c] = rough[i][c] - x[c] / divisor;
        }
    });
    problem.project(block.x, context);
    pairs.values = Subspace<Real>(problem, context).extract({&block}, block);
    return pairs;
}

}  // namespace

template <class Real>
Eigenpairs<Real> multilevel(const Levels& levels, const Target& target, const Context& context) {
    const Index width = block_width(target.n_wanted);
    // As many as a block of this width can hold. Exact coarse vectors save a round on the fine
    // level.
    const Target rough{std::min(width - 4, 4 * width / 5), std::clamp(target.tolerance, 0.01, 0.05),
                       400, target.seed};
    const Problem& coarse_problem = levels.problem(1);
    if (coarse_problem.size() - coarse_problem.n_constraints() >= width) {
        const auto coarse = solve_coarse<Real>(levels, rough, context.stage(0.0, 0.3));
        if (std::is_same_v<Real, float> && !coarse.converged) return {};
        if (height(levels.problem(0), coarse.values[target.n_wanted - 1]) < trusted_values &&
            std::isfinite(coarse.values.back())) {
            auto pairs = lift(levels, coarse, context);
            if (std::isfinite(pairs.values.back())) {  // Smoothing can wipe a vector out.
                refine(levels, 0, target, coarse.values[0], pairs, context.stage(0.4, 1.0));
                return pairs;
            }
        }
    }
    return lanczos<Real>(levels.problem(0), target, context.stage(0.3, 1.0));
}

template Eigenpairs<float> multilevel(const Levels&, const Target&, const Context&);
template Eigenpairs<double> multilevel(const Levels&, const Target&, const Context&);

}  // namespace pyncut
