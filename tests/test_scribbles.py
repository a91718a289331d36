import itertools
import pickle
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse

from pyncut import Segmenter, _core, metrics, segment
from pyncut._runtime import make_context
from pyncut.segmentation import ncut, scene
from pyncut.segmentation.expansion import expand_labels

from helpers import COLOURS, QUADRANTS, assert_connected, disc, photo, quad

CONTEXT = make_context(1, None)


def clicks(values=(1, 2, 3, 4), dtype=int):
    seeds = np.zeros((64, 64), dtype)
    seeds[[5, 20, 60, 40], [8, 50, 3, 36]] = values
    return seeds


def strokes():
    seeds = np.zeros(photo().shape[:2], int)
    seeds[20:100, 55], seeds[5:60, 110], seeds[5:60, 8] = 1, 2, 3
    return seeds


@pytest.mark.parametrize("contours", ["learned", "energy", np.zeros((64, 64))])
@pytest.mark.parametrize("values", [(1, 2, 3, 4), (9, 2**31 - 1, 300, 9), (5, 5, 5, 5)])
def test_the_result_has_the_seeds_own_values(values, contours):
    labels = segment(quad(), seeds=clicks(values), contours=contours)
    assert labels.dtype == np.int32
    share = 0.999 if isinstance(contours, str) else 0.95  # Without contours, tiles set the edges.
    assert (labels == np.array(values)[QUADRANTS]).mean() >= share


@pytest.mark.parametrize("dtype", [np.uint8, np.uint64, ">i2", np.float16])
def test_seeds_of_any_type_and_layout(dtype):
    seeds = np.asfortranarray(clicks(dtype=dtype))
    seeds.flags.writeable = False
    assert_array_equal(segment(quad(), 4, seeds=seeds), QUADRANTS + 1)


def test_any_channels():
    assert_array_equal(
        segment(np.eye(6)[QUADRANTS], seeds=clicks(), channel_axis=-1), QUADRANTS + 1
    )
    assert_array_equal(segment(QUADRANTS, seeds=clicks()), QUADRANTS + 1)


@pytest.mark.parametrize("max_pixels", [None, 40**2])
@pytest.mark.parametrize("share", [0.01, 0.3, 1])
def test_even_senseless_scribbles_are_obeyed(share, max_pixels):
    rng = np.random.default_rng(0)
    seeds = rng.integers(1, 30, (128, 128)) * (rng.random((128, 128)) < share)
    labels = segment(photo(), seeds=seeds, max_pixels=max_pixels)
    assert_array_equal(labels[seeds > 0], seeds[seeds > 0])
    assert labels.min() > 0


def test_rival_strokes_side_by_side_divide_a_plain_area():
    seeds = np.zeros((200, 200), int)
    seeds[:, 101], seeds[:, 102] = 1, 2
    expected = np.broadcast_to(1 + (np.arange(200) > 101), (200, 200))
    assert_array_equal(segment(np.ones((200, 200)), seeds=seeds), expected)


def test_a_stroke_that_grazes_the_other_side_does_not_spread_there():
    seeds = clicks()
    seeds[5:12, 28:33] = 1
    assert_array_equal(segment(quad(), seeds=seeds), np.where(seeds, seeds, QUADRANTS + 1))


def test_one_click_in_each_of_many_cells():
    cells, n_cells = ndimage.label(np.tile(disc((30, 30), (15, 15), 8), (12, 12)))
    seeds = np.zeros_like(cells)
    seeds[15::30, 15::30], seeds[::30] = cells[15::30, 15::30], n_cells + 1
    image = (cells > 0) + np.random.default_rng(0).normal(0, 0.05, cells.shape)
    assert (segment(image, seeds=seeds) == np.where(cells, cells, n_cells + 1)).mean() > 0.999


def test_thin_scribbles_survive_the_working_size():
    truth = 1 + disc((900, 1300), (400, 500), 251) + 2 * disc((900, 1300), (700, 1100), 60)
    seeds = np.zeros_like(truth)
    seeds[33, 100:1200], seeds[301:500, 503], seeds[701, 1101] = 1, 2, 3
    assert_array_equal(segment(COLOURS[truth], seeds=seeds, max_pixels=150**2), truth)


@pytest.mark.parametrize("max_pixels", [None, 40**2])
def test_seeds_outside_the_mask_are_ignored_and_bare_pieces_join_the_nearest(max_pixels):
    mask = disc((64, 64), (32, 30), 24) | disc((64, 64), (60, 60), 3)
    seeds = np.zeros((64, 64), int)
    seeds[[20, 20, 44, 44, 0, 12], [20, 44, 20, 44, 0, 56]] = 1, 2, 3, 4, 5, 6
    image = np.where(mask[..., None], quad(), np.nan)
    labels = segment(image, seeds=seeds, mask=mask, max_pixels=max_pixels)
    assert_array_equal(labels, (QUADRANTS + 1) * mask)


@pytest.mark.parametrize("max_pixels", [None, 50**2])
def test_a_label_does_not_cross_a_gap_in_the_mask_to_a_seeded_piece(max_pixels):
    sides = np.tile(np.repeat([2**31 - 1, 0, 2], [101, 1, 98]), (200, 1))
    seeds = np.zeros_like(sides)
    seeds[5, 5], seeds[195, 195] = sides[0, [0, -1]]
    labels = segment(np.ones(sides.shape), seeds=seeds, mask=sides > 0, max_pixels=max_pixels)
    assert_array_equal(labels, sides)


@pytest.mark.parametrize(("spacing", "expected"), [((1, 1), 2), ((10, 1), 1)])
def test_spacing_decides_which_piece_of_a_mask_is_nearest(spacing, expected):
    seeds = np.zeros((40, 40), int)
    seeds[:6, 20:26], seeds[10:16, :6] = 1, 2
    mask = seeds > 0
    mask[0, 0] = True
    segmenter = Segmenter(np.ones(mask.shape), mask=mask, spacing=spacing)
    for labels in (segmenter.segment(seeds=seeds), segmenter.segment(2)):
        assert labels[0, 0] == labels[seeds == expected][0]


def test_degenerate_images():
    assert segment([[5]], seeds=[[3]]).tolist() == [[3]]
    assert segment([[0, 0, 0, 1, 1, 1]], seeds=[[7, 0, 0, 0, 0, 2]]).tolist() == [[7] * 3 + [2] * 3]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"seeds": np.ones((64, 64, 3))}, ValueError, r"image's shape \(64, 64\), got \(64, 64, 3"),
        ({"seeds": 0 * clicks()}, ValueError, "seeds marks no pixel;"),
        ({"seeds": clicks(), "mask": np.eye(64)}, ValueError, "no pixel inside mask"),
        ({"seeds": clicks() - 1}, ValueError, "0 where unknown; got -1"),
        ({"seeds": clicks() / 2}, ValueError, "whole numbers .* got 0.5"),
        ({"seeds": clicks((1, 2, 3, np.nan), float)}, ValueError, "got nan"),
        ({"seeds": clicks((1, 2, 3, 2**31))}, ValueError, "got 2147483648"),
        ({"seeds": "seeds.png"}, TypeError, "seeds must be an array"),
        ({"seeds": clicks(), "n_segments": 3}, ValueError, "n_segments is 3, but seeds has 4"),
    ],
)
def test_bad_seeds_are_named(options, error, words):
    with pytest.raises(error, match=words):
        segment(quad(), **options)


def test_a_segmenter_agrees_with_segment_whatever_came_before():
    image = photo().copy()
    segmenter = Segmenter(image, n_threads=3)
    image[:] = 0
    assert_array_equal(segmenter.segment(5), first := segment(photo(), 5))
    segmenter.segment(seeds=np.random.default_rng(0).integers(3, size=(128, 128)))[:] = 0
    assert_array_equal(
        segmenter.segment(seeds=strokes()), segment(photo(), seeds=strokes(), n_threads=1)
    )
    for count in (3, 9, 30):
        assert_connected(labels := segmenter.segment(count), count)
        assert metrics.covering(labels, segment(photo(), count)) > 0.8
    assert_array_equal(pickle.loads(pickle.dumps(segmenter)).segment(5), first)


def test_a_segmenter_does_no_work_twice(monkeypatch):
    steps = {"soft_contours": scene, "link_pixels": scene, "embed": ncut, "quantize": _core}
    for name, module in steps.items():
        monkeypatch.setattr(module, name, mock.Mock(wraps=getattr(module, name)))
    segmenter = Segmenter(quad())
    for count in (4, 2, 6, 20, None):
        segmenter.segment(count)
        segmenter.segment(seeds=clicks())
    assert [getattr(module, name).call_count for name, module in steps.items()] == [1, 1, 2, 1]


def test_progress_rises_to_one_and_a_cancelled_segmenter_goes_on():
    shares = []
    expected = segment(photo(), seeds=strokes(), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    segmenter = Segmenter(photo())
    with pytest.raises(ZeroDivisionError):
        segmenter.segment(seeds=strokes(), progress=lambda share: share / 0)
    assert_array_equal(segmenter.segment(seeds=strokes()), expected)


@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_expansion_against_brute_force(n_labels, seed):
    rng = np.random.default_rng(seed)
    pairs = np.argwhere(np.triu(rng.random((8, 8)) < 0.5, 1)).astype(np.int32)
    weights, costs = rng.random(len(pairs)), 3 * rng.random((8, n_labels))
    costs[0, 1:] = np.inf

    def energy(labels):
        cut = labels[..., pairs[:, 0]] != labels[..., pairs[:, 1]]
        return costs[np.arange(8), labels].sum(axis=-1) + cut @ weights

    candidates = rng.permuted(np.tile(np.arange(n_labels, dtype=np.int32), (8, 1)), axis=1)
    found = expand_labels(
        candidates, np.take_along_axis(costs, candidates, 1), pairs, weights, CONTEXT
    )
    every = np.array(list(itertools.product(range(n_labels), repeat=8)))
    if n_labels > 2:  # Then only that no expansion improves it.
        moves = [((every == found) | (every == label)).all(axis=1) for label in range(n_labels)]
        every = every[np.any(moves, axis=0)]
    assert energy(found) == pytest.approx(energy(every).min())


def test_nearest_labels_against_dijkstra():
    rng = np.random.default_rng(0)
    pairs = np.argwhere(np.triu(rng.random((80, 80)) < 0.03, 1)).astype(np.int32, order="C")
    lengths, seeds = rng.random(len(pairs)), np.full(80, -1, np.int32)
    seeds[:12] = np.arange(12) // 2
    graph = sparse.csr_array((lengths, pairs.T), (80, 80))
    expected = sparse.csgraph.dijkstra(graph, False, range(12)).reshape(6, 2, 80).min(axis=1).T
    labels, distances = _core.nearest_labels(pairs, lengths, seeds, 3, CONTEXT)
    assert_allclose(distances, np.sort(expected)[:, :3])
    assert_array_equal(labels, np.where(distances < np.inf, expected.argsort()[:, :3], -1))


def test_region_kernels_against_scipy():
    classes = np.random.default_rng(0).integers(-1, 4, (5, 9, 11), np.int32)
    pieces = _core.connected_pieces(classes, CONTEXT)
    assert_array_equal(
        pieces, _core.watershed(np.zeros(classes.shape, np.float32), classes, np.inf, CONTEXT)
    )
    assert pieces.max() + 1 == sum(ndimage.label(classes == each)[1] for each in range(4))
    measures = _core.measure_regions(classes)
    assert_array_equal(measures[:, 0], np.bincount(classes[classes >= 0]))
    assert_allclose(measures[:, 1:], ndimage.center_of_mass(classes >= 0, classes, range(4)))
    shades = _core.quantize(quad().reshape(-1, 3).astype(np.float32), 4, CONTEXT)
    assert len(set(zip(shades, QUADRANTS.ravel(), strict=True))) == shades.max() + 1 == 4
