"""The equations of the guided cuts, dense and slow."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

SOLVES = [("lanczos", 1e-7), ("multilevel", 1e-7), ("multilevel", 0.01)]


def dense(graph):
    return (
        sparse.csr_array(graph.tocsr() if hasattr(graph, "tocsr") else graph)
        .toarray()
        .astype(float)
    )


def pencil(graph, repulsion=None, regularization=0):
    """Return ``D - W`` and D, for ``W = A - R + D_R + delta`` and ``D = D_A + D_R + 2 delta``."""
    signed = dense(graph)
    attracts = signed.clip(0)
    repels = attracts - signed + (0 if repulsion is None else dense(repulsion))
    degrees = (attracts + repels).sum(axis=1) + 2 * regularization
    weights = attracts - repels + np.diag(repels.sum(axis=1) + regularization)
    return np.diag(degrees) - weights, degrees


# On a busy machine, a BLAS's threads wait for each other far longer than this takes.
@threadpool_limits.wrap(limits=1, user_api="blas")
def constrained_values(stiffness, degrees, constraints=None):
    """Return the eigenvalues among the vectors that the rows of `constraints` map to 0."""
    scale = np.where(degrees > 0, degrees, 1) ** -0.5
    matrix = stiffness * scale * scale[:, None]
    if constraints is None:
        return linalg.eigvalsh(matrix)
    basis = linalg.null_space(constraints * scale, 1e-9)
    return linalg.eigvalsh(basis.T @ matrix @ basis)


def objective(stiffness, degrees, labels):
    members = (labels.reshape(-1, 1) == np.unique(labels)).astype(float)
    volumes = degrees @ members
    return ((members * (stiffness @ members)).sum(axis=0)[volumes > 0] / volumes[volumes > 0]).sum()


def labellings(n, count):
    """Return every division of n nodes into `count` classes, once."""
    every = np.array(list(itertools.product(range(count), repeat=n)))
    highest = np.maximum.accumulate(every, axis=1)
    return every[
        (every[:, 0] == 0) & (np.diff(highest) <= 1).all(axis=1) & (highest[:, -1] == count - 1)
    ]


def assert_values(values, truth, tol):
    truth = truth[: len(values)]
    assert (np.abs(values - truth) <= tol * np.abs(truth) + 1e-11).all(), (values, truth)


def example(name):
    """Return the functions of one of the examples."""
    path = Path(__file__).parents[1] / "examples" / f"{name}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))
