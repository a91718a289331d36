"""Choosing where the discretizer starts in a guided cut.

Products over the nodes use `einsum`: a BLAS would let its thread count change the bits.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from pyncut import _core
from pyncut.graphs.convert import as_rows
from pyncut.spectral.constraints import Constraints
from pyncut.spectral.embedding import Embedding

Doubles = NDArray[np.float64]

#: The influence of this many units is solved for. That of more is read from further eigenvectors.
_MOST_SOURCES = 16
_N_MORE_VECTORS = 4


def vectors_needed(constraints: Constraints, n_classes: int) -> int:
    many = len(np.unique(constraints.apart)) > max(_MOST_SOURCES, n_classes)
    return n_classes + many * _N_MORE_VECTORS


def guided_labels(
    problem: _core.Guided,
    constraints: Constraints,
    embedding: Embedding,
    counts: range,
    seed: int,
    context: _core.Context,
) -> tuple[int, NDArray[np.int32], float]:
    """Return the first of `counts` that can obey the constraints, its labels, and their Ncut."""
    from scipy.sparse import csr_array

    ends = np.vstack([constraints.apart, constraints.apart[:, ::-1]])
    apart = as_rows(csr_array((np.ones(len(ends)), tuple(ends.T)), (constraints.n_units,) * 2))
    mass = problem.mass
    for count in counts:
        vectors = embedding.vectors[:, :count]
        bases = [np.ascontiguousarray(vectors)]
        starts: list[NDArray[np.int32]] = []
        if problem.lower_bound != 0 and count > 1:
            # The indicators of the classes span the constant, which repulsion pushes far up.
            bases.append(_completed(vectors[:, :-1], vectors, mass))
        if len(constraints.apart) and count > 1:
            directions, starts = _parting(problem, constraints, embedding, count, context)
            bases.append(_completed(directions, vectors, mass))
        if problem.lower_bound < 0:
            starts.append(problem.merged_labels(count, context))
        labels, outcome = problem.discretize(
            bases, starts, constraints.unit_of_nodes(), apart, count, seed, context
        )
        if not isinstance(outcome, str):
            return count, labels, outcome
    raise ValueError(constraints.failure(labels, counts[-1], outcome == "impossible"))


def _parting(
    problem: _core.Guided,
    constraints: Constraints,
    embedding: Embedding,
    count: int,
    context: _core.Context,
) -> tuple[Doubles, list[NDArray[np.int32]]]:
    """Return the vectors that part the units at the least energy, and the labels that seeds imply.

    A projector can only hold nodes together. The cheapest vector that differs between two units is
    the potential of a current from one to the other, ``(L + shift M)^-1`` of their difference.
    """
    from scipy.sparse import csr_array

    mass, values = problem.mass, embedding.values
    shares = (
        mass[constraints.nodes]
        / np.bincount(constraints.units, mass[constraints.nodes])[constraints.units]
    )
    rivals, pairs = np.unique(constraints.apart, return_inverse=True)
    sources = csr_array((shares, (constraints.units, constraints.nodes)))[rivals]
    sources.resize(len(rivals), problem.size)
    origin = 0 if problem.lower_bound == 0 else values[0] - 0.02 * abs(values[0])
    shift = max(0.1 * (values[-1] - origin), 1e-10) - origin

    starts = []
    if len(rivals) > max(_MOST_SOURCES, count):
        fields, whitening = embedding.vectors, np.diag((values + shift) ** -0.5)
        at_units = sources @ fields
    else:
        fields = problem.influence(as_rows(sources), shift, context)
        at_units = sources @ fields
        whitening = _whitening(at_units + at_units.T, 1e-14)
        if len(constraints.seed_units) == count:
            # Which seeds a random walk from each node most likely reaches first.
            seeded = np.searchsorted(rivals, constraints.seed_units)
            reach = _combined(fields[:, seeded], np.linalg.pinv(at_units[np.ix_(seeded, seeded)]))
            starts.append(reach.argmax(axis=1).astype(np.int32))

    points, (first, second) = _combined(at_units, whitening), pairs.reshape(-1, 2).T
    gaps = points[first] - points[second]
    gaps /= np.linalg.norm(gaps, axis=1, keepdims=True) + 1e-300
    strengths, axes = np.linalg.eigh(_gram(gaps, gaps))
    best = axes[:, strengths > 1e-6][:, ::-1][:, : count - 1]
    return _combined(fields, whitening @ best), starts


def _completed(leading: Doubles, vectors: Doubles, mass: Doubles) -> Doubles:
    """Return an M-orthonormal basis of the constant and `leading`, filled up from `vectors`."""
    centred = leading - _gram(mass[:, None], leading) / mass.sum()
    gram = _gram(mass[:, None] * centred, centred)
    scales = np.divide(
        1, np.sqrt(gram.diagonal()), where=gram.diagonal() > 0, out=np.zeros(len(gram))
    )
    whitening = scales[:, None] * _whitening(scales[:, None] * gram * scales, 1e-10)
    known = np.column_stack([np.full(len(mass), mass.sum() ** -0.5), _combined(centred, whitening)])
    if known.shape[1] == vectors.shape[1]:
        return known
    rest = np.linalg.svd(_gram(mass[:, None] * known, vectors))[2][known.shape[1] :]
    return np.hstack([known, _combined(vectors, rest.T)])


def _whitening(gram: Doubles, threshold: float) -> Doubles:
    """Return the combinations that make vectors with this Gram matrix orthonormal."""
    values, axes = np.linalg.eigh(gram)
    kept = values > threshold * values.max(initial=0)
    combinations: Doubles = axes[:, kept] / np.sqrt(values[kept])
    return combinations


def _gram(a: Doubles, b: Doubles) -> Doubles:
    gram: Doubles = np.einsum("ji,ki->jk", np.ascontiguousarray(a.T), np.ascontiguousarray(b.T))
    return gram


def _combined(vectors: Doubles, coefficients: Doubles) -> Doubles:
    rows: Doubles = np.einsum("jk,ji->ki", coefficients, np.ascontiguousarray(vectors.T))
    return rows.T
