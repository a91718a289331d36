import pickle

import numpy as np
import pytest
from guided_reference import (
    SOLVES,
    assert_values,
    constrained_values,
    dense,
    example,
    labellings,
    objective,
    pencil,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage, sparse

import pyncut
from pyncut import joint_cut, part_graphs

from helpers import clique, path, photo


def joint_pencil(graph, patch_graph):
    a = dense(graph)
    return pencil(linalg.block_diag(a, patch_graph * a.sum() / patch_graph.sum()))


@pytest.mark.parametrize(("solver", "tol"), SOLVES)
def test_agrees_with_a_dense_solve(solver, tol):
    graph = pyncut.intervening_contour_affinity(
        pyncut.detect_contours(photo(20), method="energy"), radius=3
    )
    rng, membership = np.random.default_rng(0), np.zeros((8, 26, 26), bool)
    for patch, (row, col) in enumerate(rng.integers(3, 20, (8, 2))):
        membership[patch, row : row + 5, col : col + 5] = True
    half, background = np.triu(rng.random((8, 8)) ** 6, 1), np.arange(676) < 26
    stiffness, degrees = joint_pencil(graph, half + half.T)
    shares = membership.reshape(8, -1) * degrees[:676]
    rows = np.vstack(
        [
            np.hstack([shares / shares.sum(axis=1, keepdims=True), -np.eye(8)]),
            np.diff(np.eye(26, 684), axis=0),
        ]
    )
    result = joint_cut(
        graph, half + half.T, membership, 3, background=background, solver=solver, tol=tol
    )
    assert_values(result.embedding.values, constrained_values(stiffness, degrees, rows), tol)
    assert result.pixel_labels.shape == (26, 26)
    assert_array_equal(result.pixel_labels[0], 0)


def test_tiny_graphs_against_brute_force():
    every, under, n_best = labellings(9, 2), [0, 1, 7], 0
    every = every[every[:, 4] == 1]
    for seed in range(10):
        weights = np.diag(np.random.default_rng(seed).random(8) ** 2, 1)
        equations = joint_pencil(weights + weights.T, clique(3))
        allowed = [np.r_[labels, labels[under]] for labels in every if not labels[under].any()]
        best = min(allowed, key=lambda labels, equations=equations: objective(*equations, labels))
        result = joint_cut(
            weights + weights.T, clique(3), np.eye(9)[under], background=np.arange(9) == 4
        )
        n_best += (np.r_[result.pixel_labels, result.patch_labels] == 1 - best).all()
    assert n_best >= 8


def test_the_motorcycle_is_segmented_and_false_matches_fall_to_the_background():
    parts = example("object_parts")
    exemplar, mask, image, disparity = parts.views()
    boxes, silhouettes = parts.detections(exemplar, mask, image)
    free, joint = parts.cuts(image, boxes, silhouettes)

    truth, (rows, cols) = np.zeros_like(mask), np.nonzero(mask & (disparity > 0))
    truth[rows, np.rint(cols - disparity[rows, cols]).astype(int)] = True
    truth = ndimage.binary_closing(truth, iterations=2).ravel()

    def iou(found):
        return (found & truth).sum() / (found | truth).sum()

    assert iou(joint.pixel_labels == 1) > 0.7
    assert max(iou(free.labels == 0), iou(free.labels == 1)) < 0.5
    on_object = part_graphs(boxes, silhouettes)[1].astype(float)
    shares = on_object @ truth / on_object.sum(axis=1)
    assert (shares < 0.1).sum() >= 10
    assert joint.patch_labels[shares < 0.1].mean() <= 0.1
    assert joint.patch_labels[shares > 0.9].mean() >= 0.9
    assert pickle.loads(pickle.dumps(joint))._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("unit", [1, 1e-20])
def test_two_objects_are_each_joined_across_their_own_contours(unit):
    graph = sparse.block_diag([clique(6)] * 6) + 0.01 * path(36)
    agreement = linalg.block_diag(2 * clique(2), clique(2), [[0]])
    result = joint_cut(
        unit * graph,
        agreement,
        np.eye(36)[[2, 14, 20, 32, 8]],
        3,
        background=np.isin(np.arange(36), (9, 26)),
    )
    assert_array_equal(result.pixel_labels, np.repeat([1, 0, 1, 2, 0, 2], 6))
    assert_array_equal(result.patch_labels, [1, 1, 2, 2, 0])


def test_patches_agree_by_the_overlap_of_their_silhouettes():
    silhouettes = np.zeros((3, 9, 30), bool)
    silhouettes[0, :, :10] = silhouettes[1, :, 1:11] = silhouettes[2, :, 6:16] = True
    graph, membership = part_graphs([(-3, -3, 2, 1), (8, 0, 20, 1), (6, 8, 7, 30)], silhouettes)
    assert_allclose(graph, linalg.block_diag(np.exp(-0.5) * clique(2), [[0]]))
    assert_array_equal(membership.indices, [0, 1, 8, 9, 10, 246])
    with pytest.raises(ValueError, match="silhouette 0 covers no pixel"):
        part_graphs([(20, 0, 25, 5)] * 3, silhouettes)
    with pytest.raises(ValueError, match="threshold them"):
        part_graphs([(0, 0, 30, 9)] * 3, 0.01 + 0.9 * silhouettes)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"membership": np.eye(2, 5)}, r"shape \(2, 4\)"),
        ({"membership": [[1, 0, 0, 0], [0, 0, 0, 0]]}, "patch 1 no pixel"),
        ({"membership": -np.eye(2, 4)}, "not negative"),
        ({"patch_graph": [[0, 1], [0, 0]]}, "patch_graph must be symmetric"),
        ({"patch_graph": path(2001)}, "at most 2000 patches"),
        ({"background": np.ones(4, bool)}, "only 0 pixels are not background"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        joint_cut(path(4), **{"patch_graph": path(2), "membership": np.eye(2, 4), **options})


def test_pixels_without_any_link_are_refused():
    with pytest.raises(ValueError, match="pixel_graph has no links"):
        joint_cut(np.zeros((4, 4)), path(2), np.eye(2, 4))
