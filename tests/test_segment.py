import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from pyncut import detect_contours, metrics, segment

from helpers import COLOURS, QUADRANTS, assert_connected, assert_same_regions, disc, photo, quad

each_detector = pytest.mark.parametrize("contours", ["learned", "energy"])


def read_only(array):
    array.flags.writeable = False
    return array


FORMS = {
    "float": lambda image: image / 255,
    "uint16": lambda image: image * np.uint16(257),
    "negative int16": lambda image: image.astype(np.int16) - 300,
    "int64": lambda image: image.astype(np.int64) + 2**40,
    "big-endian": lambda image: image.astype(">u2"),
    "reversed": lambda image: image[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda image: image.repeat(2, axis=1)[:, ::2],
    "Fortran": np.asfortranarray,
    "read-only": read_only,
    "opaque RGBA": lambda image: np.dstack([image, np.full((64, 64), 255, np.uint8)]),
    "list": np.ndarray.tolist,
}


@each_detector
def test_quadrants(simd, contours):
    assert_same_regions(segment(quad(), 4, contours=contours), QUADRANTS)
    assert_same_regions(segment(quad(), contours=contours), QUADRANTS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_image_gives_the_same_labels(form):
    assert_array_equal(segment(FORMS[form](quad()), 4), segment(quad(), 4))


def test_channels_may_come_first_and_be_many():
    assert_array_equal(segment(np.moveaxis(quad(), -1, 0), 4, channel_axis=0), segment(quad(), 4))
    assert_same_regions(segment(np.eye(6)[QUADRANTS], 4, channel_axis=-1), QUADRANTS)


def test_transparency_hides_what_lies_under_it():
    opaque = QUADRANTS == 0
    hidden = np.where(opaque[..., None], quad(), photo(8))
    assert_same_regions(segment(np.dstack([hidden, 255 * opaque]), 2), opaque)
    nearly_opaque = np.broadcast_to(255 - (np.arange(64) < 5), (64, 64))
    assert_same_regions(segment(np.dstack([quad(), nearly_opaque]), 4), QUADRANTS)


@each_detector
def test_intensities_take_their_scale_from_the_data(contours):
    halves = QUADRANTS % 2
    assert_same_regions(
        segment((1000 + 100 * halves).astype(np.uint16), 2, contours=contours), halves
    )

    rng = np.random.default_rng(0)
    for hot in [tuple(rng.integers(64, size=(2, 5))), (10, slice(10, 15))]:
        image = quad().astype(float)
        image[hot] *= 100
        assert_same_regions(segment(image, 4, contours=contours), QUADRANTS, 0.999)

    cell = disc((128, 128), (30, 90), 4.1)
    assert_same_regions(
        segment(rng.normal(100, 5, cell.shape) + 900 * cell, 2, contours=contours), cell
    )


@each_detector
def test_noisy_and_grey_input(contours):
    grey = QUADRANTS + np.random.default_rng(0).normal(0, 0.25, QUADRANTS.shape)
    assert_same_regions(segment(grey, 4, contours=contours), QUADRANTS, 0.98)
    assert_same_regions(segment(quad(noise=60), 4, contours=contours), QUADRANTS, 0.98)


@pytest.mark.parametrize("count", [3, None])
def test_a_small_bird_is_found_before_the_sky_is_carved(count):
    rows, cols = np.ogrid[:200, :300]
    scene = ((rows - 50) ** 2 / 36 + (cols - 230) ** 2 / 144 < 1) + 2 * (rows > 170)
    image = np.array([(0.5, 0.7, 0.9), (0.1, 0.1, 0.1), (0.2, 0.5, 0.1)])[scene]
    image += rows[..., None] / 2000 + np.random.default_rng(0).normal(0, 0.01, image.shape)
    assert_same_regions(segment(image, count), scene, 0.999)


@each_detector
def test_without_a_count_every_one_of_many_cells_is_found(contours):
    cells = np.tile(disc((40, 40), (20, 20), 6), (8, 9))
    image = cells + np.random.default_rng(0).normal(0, 0.03, cells.shape)
    assert_same_regions(segment(image, contours=contours), ndimage.label(cells)[0], 0.999)


@each_detector
def test_shading_alone_is_one_segment(contours):
    assert segment(np.tile(np.arange(300), (100, 1)), contours=contours).max() == 1


def test_noise_alone_is_one_segment():
    assert segment(np.random.default_rng(0).normal(size=(200, 200))).max() == 1


def test_a_line_drawing_is_divided_along_its_lines():
    inside = disc((200, 200), (90, 100), 50)
    assert_same_regions(segment(inside == ndimage.binary_erosion(inside)), inside, 0.99)


@pytest.mark.parametrize("count", [1, 2, 8, 40, 700])
def test_segments_are_connected_and_exactly_as_many_as_asked(count):
    assert_connected(segment(photo(), count), count)
    assert_connected(segment(photo(), count, max_pixels=50**2), count)


@each_detector
def test_degenerate_images(contours):
    assert_connected(segment(np.ones((30, 40)), 3, contours=contours), 3)
    assert_connected(segment(np.ones((30, 40)), contours=contours), 1)
    assert_connected(segment(np.eye(3), 9, contours=contours), 9)
    assert segment([[5]], contours=contours).tolist() == [[1]]
    row = np.repeat([[0, 1]], 20, axis=1)
    assert_same_regions(segment(row, 2, contours=contours), row)
    assert_same_regions(segment(row.T, 2, contours=contours), row.T)


def test_volumes():
    labels = segment(np.ones((8, 16, 12)), 2, channel_axis=None)
    assert_same_regions(labels, np.broadcast_to((np.arange(16) // 8)[:, None], labels.shape))
    ball = ((np.indices((24, 24, 24)) - 10) ** 2).sum(axis=0) < 40
    noisy = ball + np.random.default_rng(0).normal(0, 0.05, ball.shape)
    assert_same_regions(segment(noisy, 2, channel_axis=None), ball, 0.999)


def test_a_shallow_stack_keeps_its_planes_when_scaled_down():
    truth = np.broadcast_to(np.arange(6)[:, None, None] >= 2, (6, 200, 200))
    assert_same_regions(segment(truth, 2, channel_axis=None, max_pixels=100**2), truth)


def test_a_small_mask_in_a_vast_image_is_solved_in_full_detail():
    image = np.pad(quad(), [(100, 2000), (2000, 100), (0, 0)])
    labels = segment(image, 4, mask=image.any(axis=-1))
    assert_array_equal(labels, np.pad(segment(quad(), 4), [(100, 2000), (2000, 100)]))


@pytest.mark.parametrize("max_pixels", [None, 40**2])
def test_nothing_outside_the_mask_matters(max_pixels):
    mask = disc((64, 64), (32, 30), 27)
    images = [np.where(mask[..., None], quad(), fill) for fill in (0.0, np.nan, -9999.0)]
    first, *others = (segment(image, 4, mask=mask, max_pixels=max_pixels) for image in images)
    assert_same_regions(first, (QUADRANTS + 1) * mask)
    assert_array_equal(first > 0, mask)
    for labels in others:
        assert_array_equal(labels, first)


def test_a_mask_in_pieces():
    mask = np.zeros((64, 64), bool)
    mask[10:54, 10:54] = mask[2, ::2] = True  # Crumbs must not use up the segments.
    assert_same_regions(segment(quad(), 4, mask=mask), (QUADRANTS + 1) * mask, 0.999)
    island = np.zeros((200, 200), int)
    island[10:150, 10:150], island[180:190, 180:190] = 1, 2  # Small, but no crumb.
    assert_same_regions(segment(island, 2, mask=island > 0), island)
    stripes = np.broadcast_to(np.arange(64) % 8 > 1, (64, 64))
    for count in (3, 8, 11):
        assert set(segment(quad(), count, mask=stripes)[stripes]) == set(range(1, count + 1))


def test_given_contours_overrule_the_image_in_any_unit():
    line = np.zeros((64, 64))
    line[:, 20] = 1
    expected = np.broadcast_to(np.arange(64) > 20, (64, 64))
    for contours in (line, 1e-6 * line, line > 0):
        assert_same_regions(segment(quad(), 2, contours=contours), expected)
    assert_same_regions(segment(quad(), 4, contours=detect_contours(quad())), QUADRANTS, 0.98)


def test_one_outlier_does_not_drown_given_contours():
    contours = detect_contours(photo(2))
    expected = segment(photo(2), 8, contours=contours)
    contours[100, 100] = 1000
    assert metrics.covering(segment(photo(2), 8, contours=contours), expected) > 0.9


def test_a_large_image_gets_boundaries_on_its_own_edges():
    rows, cols = np.ogrid[:900, :1300]
    truth = ((rows - 400) ** 2 + (cols - 500) ** 2 < 251**2) + 2 * (3 * cols + rows > 3200)
    image = COLOURS[truth] + np.random.default_rng(0).integers(-5, 6, (*truth.shape, 3))
    assert_same_regions(segment(image.astype(np.uint8), 3, max_pixels=150**2), truth)


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        (np.ones((8, 16, 16)), {}, ValueError, "pass channel_axis"),
        (np.ones(9), {}, ValueError, "2 or 3 axes"),
        (np.ones((0, 4)), {}, ValueError, "image must not be empty"),
        (np.full((4, 4), np.nan), {}, ValueError, "image must be finite"),
        (np.pad([[np.inf]], 200), {}, ValueError, "image must be finite"),
        (np.ones((4, 4), complex), {}, TypeError, "real numbers"),
        ("photo.jpg", {}, TypeError, "read_image"),
        (np.broadcast_to(0.0, (10**6, 10**6)), {}, MemoryError, "1000000 x 1000000 .* GB"),
        (np.eye(4), {"n_segments": 17}, ValueError, "n_segments is 17, .* only 16"),
        (np.eye(4), {"n_segments": 0}, ValueError, "n_segments must be at least 1"),
        (np.eye(4), {"channel_axis": 5}, ValueError, "channel_axis is 5"),
        (np.eye(4), {"mask": np.ones((3, 3))}, ValueError, "mask must have the image's shape"),
        (np.eye(4), {"mask": np.zeros((4, 4))}, ValueError, "mask excludes every pixel"),
        (np.eye(4), {"contours": np.eye(5)}, ValueError, "contours must have the image's shape"),
        (np.eye(4), {"contours": "canny"}, ValueError, "contours must be one of"),
        (np.eye(4), {"method": "slic"}, ValueError, "method must be one of"),
    ],
)
def test_bad_input_is_named(image, options, error, words):
    with pytest.raises(error, match=words):
        segment(image, **options)
