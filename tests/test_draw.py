import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pyncut._draw import DIVERGING, as_rgb, overlay, png_bytes, signed_tiles


def halves(rows=40, cols=60):
    return np.repeat(np.int32([[1, 2]]), cols // 2, axis=1).repeat(rows, axis=0)


def test_segments_are_tinted_and_outlined():
    picture = overlay(np.full((40, 60), 128, np.uint8), halves())
    assert (picture.shape, picture.dtype) == ((40, 60, 3), np.uint8)
    assert (picture[:, 29] == 255).all()
    assert (picture[:, :27] == picture[0, 0]).all()
    assert np.abs(picture[0, 0].astype(int) - picture[0, -1]).max() > 30
    assert np.abs(picture[0, 0].astype(int) - 128).max() < 50


def test_outlines_widen_with_the_image():
    picture = overlay(np.zeros((10, 4000), np.uint8), halves(10, 4000))
    assert 6 <= (picture[5].min(axis=1) > 200).sum() <= 12


def test_outside_is_dimmed_and_its_values_are_ignored():
    labels = halves() - 1
    image = np.random.default_rng(0).random(labels.shape)
    inside = [overlay(np.where(labels, image, fill), labels)[:, 33:] for fill in (0, np.nan, -9999)]
    assert_array_equal(inside[0], inside[1])
    assert_array_equal(inside[0], inside[2])
    assert overlay(np.full(labels.shape, 255, np.uint8), labels)[:, :27].max() < 100


@pytest.mark.parametrize("dtype", [bool, "i1", "u1", ">u2", "i8", "u8"])
def test_any_label_dtype(dtype):
    image, labels = np.ones((40, 60)), halves() - 1
    assert_array_equal(overlay(image, labels.astype(dtype)), overlay(image, labels))


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image / 255,
        lambda image: image * 1e-30,
        lambda image: image.astype(np.float16),
        lambda image: image.astype(np.int16) - 1000,
        lambda image: (image.astype(np.uint16) + 1000).astype(">u2"),
        lambda image: np.asfortranarray(image),
        lambda image: np.dstack([image / 255, np.ones(image.shape[:2])]),
    ],
)
def test_any_dtype_and_range_look_alike(convert):
    image = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    assert_allclose(overlay(convert(image), halves()), overlay(image, halves()), atol=1)


def test_hot_pixels_and_small_objects_stay_visible():
    ramp = np.tile(np.linspace(0, 1, 100), (100, 1))
    ramp[0, :5] = 100
    assert 125 <= as_rgb(ramp)[50, 50, 0] <= 131
    dot = np.zeros((100, 100), dtype=bool)
    dot[3, 4] = True
    assert_array_equal(as_rgb(dot)[..., 0], 255 * dot)


def test_transparency_shows_white():
    assert_array_equal(
        as_rgb(np.uint8([[[90, 0, 0, 255], [90, 0, 0, 0]]])), [[[90, 0, 0], [255] * 3]]
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1, 1), (4, 4, 4)])
@pytest.mark.parametrize("value", [0, 7.5, np.nan, np.inf])
def test_degenerate_images(shape, value):
    assert overlay(np.full(shape, value), np.ones(shape[:2], int)).shape == (*shape[:2], 3)


def test_bad_input():
    with pytest.raises(ValueError, match="labels must have the shape"):
        overlay(np.ones((4, 4)), halves())
    with pytest.raises(TypeError, match="labels must be integers"):
        overlay(halves(), halves() / 2)
    with pytest.raises(ValueError, match="grey, RGB or RGBA"):
        overlay(np.ones((40, 60, 7)), halves())


def test_tiles_keep_sign_and_zero():
    signs = 2.0 * halves() - 3
    sheet = signed_tiles([1e-9 * signs, -1e9 * signs, 0 * signs], n_columns=2)
    assert_array_equal(sheet[0, 0], DIVERGING[0])
    assert_array_equal(sheet[0, 230], DIVERGING[-1])
    assert_array_equal(sheet[0, -1], DIVERGING[0])
    assert_array_equal(sheet[-1, 0], DIVERGING[2])
    assert_array_equal(sheet[-1, -1], 255)


def test_png_bytes_keeps_small_pictures_and_shrinks_large_ones():
    picture = overlay(halves(), halves())
    assert_array_equal(Image.open(io.BytesIO(png_bytes(picture))), picture)
    assert Image.open(io.BytesIO(png_bytes(halves(100, 2048)))).size == (1024, 50)
