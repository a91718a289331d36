#pragma once

#include "spectral/multigrid.hpp"
#include "spectral/subspace.hpp"

namespace pyncut {

/// Solves the first coarse problem for more pairs than are wanted, interpolates them, and refines
/// the best with multigrid as the preconditioner.
///
/// Where the wanted values are too high for a coarse problem to be trusted with them, Lanczos is
/// quick, and takes over.
template <class Real>
Eigenpairs<Real> multilevel(const Levels& levels, const Target& target, const Context& context);

}  // namespace pyncut
