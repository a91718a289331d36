// All of the library's threading: one loop, on one pool that a forked child starts afresh.
#pragma once

#include <functional>
#include <vector>

#include "support/context.hpp"
#include "support/views.hpp"

namespace pyncut {

/// Calls `body(begin, end)` on consecutive pieces of [0, n), each `grain` long but for the last.
///
/// The pieces do not depend on the thread count, so neither does a result that is kept per piece.
/// The caller works too, and polls the context between its pieces. A nested loop runs serially,
/// and so does one that finds the pool busy with another caller. The first exception stops the
/// loop, and any long piece at its next poll, and reaches the caller.
void parallel_for(Index n, Index grain, const Context& context,
                  const std::function<void(Index, Index)>& body);

/// Calls `body(begin, end, sums)` on the pieces of [0, n), and returns the `n_sums` totals.
/// Each call adds to `sums`; the order of all additions is the same for every thread count.
std::vector<double> parallel_sum(Index n, Index grain, Index n_sums, const Context& context,
                                 const std::function<void(Index, Index, double*)>& body);

}  // namespace pyncut
