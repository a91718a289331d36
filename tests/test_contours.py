import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from pyncut import _core, detect_contours, metrics
from pyncut._runtime import make_context

from helpers import QUADRANTS, disc, photo, quad

METHODS = ["learned", "energy"]


@pytest.mark.parametrize("method", METHODS)
def test_a_disc_gets_a_thin_outline(simd, method):
    truth = disc((90, 110), (45, 50), 30)
    image = truth + np.random.default_rng(0).normal(0, 0.03, truth.shape)
    contours = detect_contours(image, method=method)
    assert contours.dtype == np.float32
    assert 0 <= contours.min() < contours.max() <= 1
    assert ndimage.label(contours > 0.4, np.ones((3, 3)))[1] == 1
    assert not ndimage.binary_erosion(contours > 0.4, np.ones((2, 2))).any()
    assert metrics.boundary_scores(contours, truth.astype(int), tolerance=1.5).ods > 0.95


@pytest.mark.parametrize("axis", range(3))
def test_energy_of_a_unit_step_in_a_volume(simd, axis):
    volume = np.moveaxis(np.broadcast_to(np.arange(24) >= 12, (9, 10, 24)), -1, axis)
    profile = np.moveaxis(detect_contours(volume, channel_axis=None), axis, -1)
    assert_allclose(profile[..., 11], 1, atol=0.05)
    assert np.delete(profile, 11, axis=-1).max() < 0.02


def test_energy_sees_an_edge_of_hue_alone_and_one_in_any_band():
    hues = np.repeat([[[1, 0, 0], [0, 1, 0]]], 10, axis=1).repeat(8, axis=0)
    bands = np.zeros((8, 20, 7))
    bands[:, 10:, 5] = 1
    assert (detect_contours(hues, method="energy").argmax(axis=1) == 9).all()
    assert (detect_contours(bands, channel_axis=-1).argmax(axis=1) == 9).all()


def test_the_network_passes_over_texture():
    rng = np.random.default_rng(0)
    image = ndimage.gaussian_filter(rng.normal(size=(120, 160)), 0.8)
    image[:, 80:] += 0.8
    truth = np.broadcast_to(np.arange(160) // 80, image.shape)
    learned, energy = (detect_contours(image, method=method) for method in METHODS)
    assert metrics.boundary_scores(learned, truth, tolerance=2).ods > 0.9
    assert learned[:, 10:65].max() / learned.max() < energy[:, 10:65].max() / energy.max()


@pytest.mark.parametrize("method", METHODS)
def test_simd_paths_agree(simd, method):
    contours = detect_contours(photo(), method=method)
    _core.select_simd_path("baseline")
    assert (np.abs(contours - detect_contours(photo(), method=method)) < 1e-4).mean() > 0.999


@pytest.mark.parametrize("method", METHODS)
def test_the_same_bits_in_any_type_and_unit(method):
    expected = detect_contours(photo(), method=method)
    for image in (photo() / 255, photo().astype(np.float32) * 1e-20, photo() * 3.0 + 1e6):
        assert_array_equal(detect_contours(image, method=method), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (40, 50, 3)])
def test_a_constant_image_has_no_contours(method, shape):
    assert_array_equal(detect_contours(np.full(shape, 7), method=method), np.zeros(shape[:2]))


def test_a_large_picture_gets_thin_contours_at_its_own_size():
    truth = QUADRANTS.repeat(5, axis=0).repeat(5, axis=1)
    contours = detect_contours(quad(0).repeat(5, axis=0).repeat(5, axis=1), max_pixels=128**2)
    assert metrics.boundary_scores(contours, truth, tolerance=2).ods > 0.95
    assert (contours > 0.5).sum() < 1.2 * 640


def test_a_large_outline_stays_closed():
    truth = disc((1200, 1200), (500, 600), 400)
    contours = detect_contours(truth + np.random.default_rng(0).normal(0, 0.02, truth.shape))
    assert ndimage.label(contours < 0.2)[1] == 2


@pytest.mark.parametrize(
    ("size", "stride", "dilation", "zoom", "n_out"),
    [(3, 1, 1, 1, 16), (3, 2, 1, 1, 24), (3, 1, 3, 1, 8), (1, 1, 1, 2, 40)],
)
def test_convolution_agrees_with_its_definition(simd, size, stride, dilation, zoom, n_out):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((9, 13, 5), np.float32)
    kernel = rng.standard_normal((size, size, 5, n_out), np.float32)
    bias = rng.standard_normal(n_out, np.float32)
    padded = np.pad(values, [(dilation * (size // 2),) * 2] * 2 + [(0, 0)])
    taps = (
        padded[r * dilation :, c * dilation :][:9, :13] @ kernel[r, c]
        for r, c in np.ndindex(size, size)
    )
    sums = (bias + sum(taps))[::stride, ::stride].repeat(zoom, axis=0).repeat(zoom, axis=1)
    skip = rng.standard_normal((1, *sums.shape), np.float32)
    options = (stride, dilation, zoom == 2, True, make_context(2, None))
    assert_allclose(
        _core.convolve(values[None], kernel, bias, skip, *options),
        np.maximum(sums + skip, 0),
        atol=1e-4,
    )
