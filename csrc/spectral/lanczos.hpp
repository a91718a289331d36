#pragma once

#include "spectral/subspace.hpp"

namespace pyncut {

/// Restarted block Lanczos on a Chebyshev polynomial of the problem.
///
/// The block is wider than the number of wanted pairs, so no multiplicity can hide one of them.
/// The polynomial makes each step worth many, which leaves little of the time to
/// reorthogonalization. A problem that the basis would nearly fill is solved as a dense one.
///
/// It goes on from the Ritz pairs in `start`, if there are any.
template <class Real>
Eigenpairs<Real> lanczos(const Problem& problem, const Target& target, const Context& context,
                         Eigenpairs<Real> start = {});

/// The width of a solver's blocks: the wanted vectors, and spare ones that widen the gap to the
/// rest of the spectrum.
Index block_width(Index n_wanted);

/// Whether `lanczos` would solve the problem as a dense one.
bool is_small(const Problem& problem, Index n_wanted);

}  // namespace pyncut
