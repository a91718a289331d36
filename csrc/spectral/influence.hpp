#pragma once

#include "spectral/multigrid.hpp"

namespace pyncut {

/// Solves `(L + shift M) u = s` among the feasible vectors, for each row s of `sources`, to the
/// few digits that a threshold needs. The shift must make the matrix positive definite.
///
/// Each u weighs all eigenvectors by their inverse values and by their agreement with s, which is
/// the biased normalized cut of Maji, Vishnoi and Malik (2011). `levels` may be null.
void spread_influence(const Problem& problem, const Levels* levels,
                      const SparseGraph<double>& sources, double shift, MatrixView<double> fields,
                      const Context& context);

}  // namespace pyncut
