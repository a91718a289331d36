import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyncut import _core, segment_hierarchy
from pyncut._labels import label_boundaries
from pyncut._runtime import make_context
from pyncut.segmentation.merging import basins

from helpers import QUADRANTS, assert_connected, assert_same_regions, photo, quad


@pytest.fixture(scope="module", params=[None, 60**2], ids=["native", "scaled down"])
def hierarchy(request):
    return segment_hierarchy(photo(), max_pixels=request.param)


def test_cuts_are_connected_nested_and_exact_in_count(hierarchy):
    finer = hierarchy.cut(level=0)
    assert_connected(finer, hierarchy.n_regions)
    for count in (12, 5, 2, 1):
        coarser = hierarchy.cut(n_segments=count)
        assert_connected(coarser, count)
        assert len(set(zip(finer.flat, coarser.flat, strict=True))) == finer.max()
        finer = coarser


def test_the_map_holds_exactly_the_boundaries_of_every_cut(hierarchy):
    assert hierarchy.contours.dtype == np.float32
    assert hierarchy.contours.min() == 0
    assert hierarchy.cut(level=1).max() == 1
    for level in [0, 0.1, 0.3, *np.unique(hierarchy.contours)[-3:]]:
        assert_array_equal(hierarchy.contours > level, label_boundaries(hierarchy.cut(level=level)))


def test_result_pickles_prints_and_shows(hierarchy):
    assert_array_equal(pickle.loads(pickle.dumps(hierarchy)).cut(6), hierarchy.cut(6))
    assert repr(hierarchy) == f"Hierarchy({hierarchy.n_regions} regions, shape (128, 128))"
    assert hierarchy._repr_png_().startswith(b"\x89PNG")


def test_bad_cuts_are_named(hierarchy):
    with pytest.raises(TypeError, match="exactly one"):
        hierarchy.cut(3, level=0.2)
    with pytest.raises(ValueError, match=f"is 99999, .* only {hierarchy.n_regions}"):
        hierarchy.cut(99_999)
    with pytest.raises(ValueError, match="level must be finite"):
        hierarchy.cut(level=np.nan)


@pytest.mark.parametrize("contours", ["learned", "energy", label_boundaries(QUADRANTS)])
def test_quadrants(contours):
    result = segment_hierarchy(quad(), contours=contours)
    assert_same_regions(result.cut(n_segments=4), QUADRANTS, 0.998)
    assert_same_regions(result.cut(level=0.25), QUADRANTS, 0.998)


def test_volumes_and_degenerate_images():
    slabs = np.broadcast_to(np.arange(24)[:, None, None] // 12, (24, 10, 10))
    assert_same_regions(segment_hierarchy(slabs, channel_axis=None).cut(2), slabs)
    for shape in [(1, 1), (1, 9), (30, 30)]:
        assert segment_hierarchy(np.ones(shape)).cut(level=0.1).max() == 1


def test_merging_agrees_with_a_greedy_search():
    context = make_context(1, None)
    strengths = np.random.default_rng(0).random((1, 14, 17), np.float32)
    regions = basins(strengths, np.zeros(strengths.shape, np.int32), context)
    boundaries = _core.find_boundaries(regions, strengths, (1, 1, 1), context)
    areas = np.bincount(regions.ravel()).astype(float)
    _, levels = _core.merge_regions(*boundaries, areas, [], 0.01, 0.3, 0, context)

    labels, expected = regions[0].copy(), []
    crack = np.r_[strengths[0, :-1].ravel(), strengths[0, :, :-1].ravel()]
    while labels.min() < labels.max():
        sides = np.sort(
            [
                np.r_[labels[:-1].ravel(), labels[:, :-1].ravel()],
                np.r_[labels[1:].ravel(), labels[:, 1:].ravel()],
            ],
            axis=0,
        )
        costs = []
        for a, b in {(a, b) for a, b in sides.T if a != b}:
            bulk = 1 / (1 / np.mean(labels == a) + 1 / np.mean(labels == b))
            mean = crack[(sides[0] == a) & (sides[1] == b)].mean()
            costs.append((mean * (bulk / (bulk + 0.01)) ** 0.3, a, b))
        cost, a, b = min(costs)
        labels[labels == b] = a
        expected.append(cost)
    assert len(expected) > 10
    assert_allclose(levels, np.maximum.accumulate(expected), rtol=1e-5)
