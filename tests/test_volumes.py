import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyncut import segment
from pyncut._grids import fitted
from pyncut._runtime import make_context
from pyncut.segmentation.scene import contour_graph

from helpers import assert_connected, assert_same_regions

SHAPE = (80, 80, 80)
PLANES, ROWS, COLS = np.indices(SHAPE)
BALL = (PLANES - 20) ** 2 + (ROWS - 40) ** 2 + (COLS - 40) ** 2 < 15**2
SHRUNK = {"channel_axis": None, "max_pixels": 20**3}  # By 4, as 256 voxels are by default.
SHEETS = {
    "within a cell": np.isin(PLANES, (57, 58)),
    "across two cells": np.isin(PLANES, (59, 60)),
    "tilted": np.abs(0.98 * PLANES + 0.16 * ROWS + 0.1 * COLS - 68) < 1,
}


def noisy(volume):
    return volume + np.random.default_rng(0).normal(0, 0.04, volume.shape)


def with_sheet(sheet, value=1):
    """Return a volume, and its ground on either side, ball and sheet as 1 to 4."""
    truth = np.where(sheet, 4, np.where(sheet.cumsum(axis=0) > 0, 2, 1 + 2 * BALL))
    return noisy(np.array([0, 0, 0, 0.6, value])[truth]), truth


@pytest.mark.parametrize("unit", [1, 0.1, 3e-9])
def test_spacing_decides_which_axis_is_longest(unit):
    labels = segment(np.ones((8, 16, 12)), 2, channel_axis=None, spacing=unit * np.array([4, 1, 1]))
    assert_same_regions(labels, np.indices(labels.shape)[0] // 4)
    labels = segment(np.ones((20, 30)), 2, spacing=(3 * unit, unit))
    assert_same_regions(labels, np.indices(labels.shape)[0] // 10)


@pytest.mark.parametrize("pitch", [(4, 1, 1), (1, 1.2, 30), (1000, 1000, 1)])
def test_links_reach_equally_far_along_every_axis(pitch):
    flat = np.zeros((7, 7, 7), np.float32)
    graph = contour_graph(flat, None, make_context(1, None), np.array(pitch, float))
    spreads = graph.weights[flat.size // 2] @ (graph.offsets * pitch) ** 2
    assert_allclose(spreads, spreads[0], rtol=0.01)


def test_the_finest_axes_shrink_first():
    assert fitted((64, 512, 512), 64**3, (8, 1, 1)) == (64, 64, 64)
    assert fitted((5, 6, 7), 64**3, (8, 1, 1)) == (5, 6, 7)
    assert fitted((1, 1000, 4000), 100**2, (1, 4, 1)) == (1, 100, 100)


def test_spacing_decides_which_seed_is_nearer():
    seeds = np.zeros((30, 30, 30), int)
    seeds[0, 0], seeds[-1, -1] = 1, 2
    for spacing, expected in [((5, 1, 1), [1, 2]), ((1, 5, 1), [2, 1])]:
        labels = segment(0 * seeds, seeds=seeds, channel_axis=None, spacing=spacing)
        assert labels[[2, -3], [-3, 2], 15].tolist() == expected


@pytest.mark.parametrize("spacing", [2, (1, 1), (1, 0, 1), (1, np.nan, 1), (1e-6, 1, 1)])
def test_bad_spacing_is_named(spacing):
    with pytest.raises(ValueError, match=r"spacing (must|may)"):
        segment(np.ones((5, 5, 5)), channel_axis=None, spacing=spacing)


@pytest.mark.parametrize("value", [1, -0.5])
@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_thinner_than_a_cell_survives(name, value):
    volume, truth = with_sheet(SHEETS[name], value)
    labels = segment(volume, 4, **SHRUNK)
    assert_connected(labels, 4)
    assert_same_regions(labels, truth, 0.997)
    assert_same_regions(1 * (labels == labels[SHEETS[name]][99]), SHEETS[name], 0.9999)


@pytest.mark.parametrize("noise", [0, 0.02, 0.2])
def test_spare_segments_divide_the_ground_rather_than_the_sheet(noise):
    sheet = SHEETS["tilted"]
    labels = segment(np.random.default_rng(0).normal(sheet, noise), 8, **SHRUNK)
    found = labels == np.bincount(labels[sheet]).argmax()
    assert (found & sheet).sum() > 0.97 * (found | sheet).sum()


def test_a_sheet_does_not_swallow_the_ground_behind_a_pinhole():
    sheet = SHEETS["within a cell"].copy()
    sheet[:, 40, 40] = False
    labels = segment(noisy(sheet), 2, **SHRUNK)
    assert_connected(labels, 2)
    assert_same_regions(labels, sheet, 0.9999)


def test_a_sheet_in_one_of_several_channels_within_a_mask():
    volume, truth = with_sheet(SHEETS["tilted"], 0)
    channels = np.stack([volume, noisy(1.0 * (truth == 4))])
    mask = (ROWS - 40) ** 2 + (COLS - 40) ** 2 < 35**2
    mask[40, 8, 15] = mask[3, 12, 12] = True  # Crumbs, which the working grid joins to the rest.
    channels[:, ~mask] = np.nan
    options = {"mask": mask, "channel_axis": 0, "max_pixels": 20**3, "spacing": (1.5, 1, 1)}
    labels = segment(channels, 4, n_threads=1, **options)
    assert_same_regions(labels, truth * mask, 0.997)
    assert_array_equal(labels, segment(channels, 4, n_threads=3, **options))


def test_scribbles_in_a_volume():
    volume, truth = with_sheet(SHEETS["tilted"])
    seeds = np.zeros_like(truth)
    seeds[:, 40, 40] = truth[:, 40, 40]
    labels = segment(volume, seeds=seeds, **SHRUNK)
    assert (labels == truth).mean() > 0.997
    assert (labels[truth == 4] == 4).mean() > 0.99
    labels = segment(noisy(1.0 * BALL), seeds=(seeds > 0) * (1 + BALL), **SHRUNK)
    assert (labels == 1 + BALL).mean() > 0.999
