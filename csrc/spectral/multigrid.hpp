// An approximate inverse of `L + shift M`, from a problem's chain of coarse versions.
#pragma once

#include <deque>

#include "spectral/problem.hpp"

namespace pyncut {

/// A problem and its coarsenings, down to one without links.
class Levels {
  public:
    Levels(const Problem& finest, Coarsening first, const Context& context);

    Index size() const { return std::ssize(steps_) + 1; }
    const Problem& problem(Index level) const {
        return level ? *steps_[level - 1].problem : finest_;
    }

    /// A value a little below the spectrum of every level, given the ends of a block's values.
    double origin(double lowest, double highest) const;

    /// How the nodes of `level` make up those of the next.
    const std::vector<Node>& group(Index level) const { return steps_[level].grouping.group; }
    const Members& members(Index level) const { return members_[level]; }

  private:
    const Problem& finest_;
    std::deque<Coarsening> steps_;
    std::deque<Members> members_;
};

/// Multigrid for blocks of one width on level `top`, in two halves: the first is cheap, and
/// already tells the size of the answer.
template <class Real>
class Multigrid {
  public:
    Multigrid(const Levels& levels, Index top, Index width, const Context& context);

    /// Solves for `r` on the coarser levels. Returns an estimate of `r' (L + shift M)^-1 r` for
    /// each column, without the part that only the top level can represent.
    std::vector<double> solve_coarse(MatrixView<const Real> r, double shift);

    /// The right-hand side and the solution that `solve_coarse` left on the next level.
    std::pair<MatrixView<Real>, MatrixView<Real>> next_level() const {
        return {work_[top_ + 1].rhs, work_[top_ + 1].solution};
    }

    /// Completes `solve_coarse`: interpolates, smooths, and overwrites `r` with the solution.
    void finish(MatrixView<Real> r, MatrixView<Real> scratch) const;

    /// The same, but with the Jacobi step added to the coarse solution. That is weaker, but always
    /// positive definite, which `finish` is not where a graph is dense and bipartite.
    void finish_additively(MatrixView<Real> r) const;

  private:
    struct Work {
        Matrix<Real> rhs, solution, scratch;
    };

    void cycle(Index level);
    void restrict_to_next(Index level, MatrixView<const Real> fine) const;
    void relax(Index level, MatrixView<const Real> rhs, MatrixView<Real> out) const;
    void smooth(Index level, MatrixView<const Real> rhs, MatrixView<const Real> x,
                MatrixView<Real> out) const;

    const Levels& levels_;
    const Context& context_;
    Index top_, width_;
    double shift_ = 0.0;
    std::vector<Work> work_;
};

/// Sets each row of `fine` to its group's row of `coarse`, or adds that if `accumulate`.
template <class Real>
void interpolate(std::span<const Node> group, MatrixView<const Real> coarse, MatrixView<Real> fine,
                 bool accumulate, const Context& context);

}  // namespace pyncut
