import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage import data, measure

import pyncut
from pyncut._runtime import make_context
from pyncut.proposals import features
from pyncut.proposals.mosaic import FLOOR, SIGMA
from pyncut.proposals.pool import gather
from pyncut.proposals.propose import as_picture, lay_out

CONTEXT = make_context(None, None)
PHOTO = data.chelsea()[::4, ::4]
ROWS, COLS = PHOTO.shape[:2]
SIDE = np.sqrt(ROWS * COLS)


@pytest.fixture(scope="module")
def mosaic():
    return lay_out(as_picture(PHOTO, "auto", CONTEXT), None, None, CONTEXT)[1]


@pytest.fixture(scope="module")
def pool(mosaic):
    return gather(mosaic, None, CONTEXT)[::40]


@pytest.fixture(scope="module")
def masks(mosaic, pool):
    """Proposals, and masks with holes, corners that touch, and one pixel or row."""
    noise = np.random.default_rng(0).normal(size=(ROWS, COLS))
    odd = np.zeros((4, ROWS, COLS), bool)
    odd[0], odd[1] = noise > 0.3, ndimage.gaussian_filter(noise, 3) > 0
    odd[2, 9, 7] = odd[3, -1, 20:60] = True
    return [*pyncut.Masks.from_regions(mosaic.tiles, pool), *odd]


@pytest.fixture(scope="module")
def found(masks):
    return pyncut.proposal_features(PHOTO, masks)


def check(found, masks, reference):
    expected = [reference(mask) for mask in masks]
    for name in expected[0]:
        values = [each[name] for each in expected]
        assert_allclose(found[name], values, rtol=2e-4, atol=2e-6, err_msg=name)


def neighbours(values):
    """Return the values at the two ends of every pair of adjacent pixels."""
    ends = (values[:-1], values[:, :-1]), (values[1:], values[:, 1:])
    return [np.concatenate([part.ravel() for part in end]) for end in ends]


def strengths_of(mosaic):
    corners = np.pad(mosaic.contours.astype(float), ((1, 0), (1, 0)), mode="edge")
    down, right = corners[1:-1, :-1], corners[:-1, 1:-1]
    own = corners[1:, 1:]
    both = np.append(np.maximum(own[:-1], down), np.maximum(own[:, :-1], right))
    return both * np.not_equal(*neighbours(mosaic.tiles))


def test_graph_features(mosaic, masks, found):
    costs = np.exp(-strengths_of(mosaic) / SIGMA) + FLOOR

    def reference(mask):
        a, b = neighbours(mask)
        cut = costs[a != b]
        c, inside, outside = cut.sum(), 2 * costs[a & b].sum(), 2 * costs[~a & ~b].sum()
        return {
            "cut": c / SIDE,
            "ratio_cut": cut.mean(),
            "normalized_cut": c / (c + inside) + c / (c + outside),
            "unbalanced_cut": c / inside if inside else 1e4,
        } | {f"low_cut_{p}": np.mean(cut < p / 100 * (1 + FLOOR)) for p in (5, 10, 20, 40)}

    check(found, masks, reference)


def test_region_features(masks, found):
    def reference(mask):
        (region,) = measure.regionprops(mask.astype(np.uint8))
        top, left, bottom, right = region.bbox
        y, x = np.add(region.centroid, 0.5)
        length = np.not_equal(*neighbours(np.pad(mask, 1))).sum()
        return {
            "area": region.area / SIDE**2,
            "centroid_x": x / COLS,
            "centroid_y": y / ROWS,
            "left": left / COLS,
            "top": top / ROWS,
            "width": (right - left) / COLS,
            "height": (bottom - top) / ROWS,
            "major_axis": region.axis_major_length / SIDE,
            "minor_axis": region.axis_minor_length / SIDE,
            "eccentricity": region.eccentricity,
            "convex_area": region.area_convex / SIDE**2,
            "euler_number": region.euler_number,
            "equivalent_diameter": region.equivalent_diameter_area / SIDE,
            "solidity": region.solidity,
            "extent": region.extent,
            "perimeter": length / SIDE,
            "centre_distance": np.hypot(x - COLS / 2, y - ROWS / 2) / SIDE,
            "convexity": region.solidity,
            "n_pieces": measure.label(mask).max(),
            "bottom": bottom / ROWS,
            "aspect": (right - left) / (bottom - top),
            "compactness": length / np.sqrt(region.area),
        }

    check(found, masks, reference)
    for mask, angle in zip(masks, found["orientation"], strict=True):
        (region,) = measure.regionprops(mask.astype(np.uint8))
        assert region.eccentricity == 0 or abs(np.sin(angle - region.orientation)) < 1e-5


def curvature(mask):
    bends = []
    for loop in measure.find_contours(np.pad(mask, 1), 0.5, fully_connected="high"):
        points = loop[:-1] - 0.5
        if len(points) > 10:
            z = points @ [1, 1j]
            before, after = np.roll(z, 5) - z, np.roll(z, -5) - z
            inside = ((points > 0) & (points < mask.shape)).all(axis=1)
            bends += list((2 * np.sin(np.angle(before / after)) / np.abs(before - after))[inside])
    return np.abs(bends).mean() if bends else 0


def test_gestalt_features(mosaic, masks, found):
    grey = features._grey(mosaic.colours)
    textons, levels = features._textons(grey)[0], np.rint(255 * grey).astype(int)
    strengths = strengths_of(mosaic)

    def compare(codes, mask, share):
        a, b = (np.bincount(codes[part], minlength=256) / part.sum() for part in (mask, ~mask))
        return ((a - b)[a + b > 0] ** 2 / (a + b)[a + b > 0]).sum() / 2, (a > share).sum()

    def reference(mask):
        texture, brightness = compare(textons, mask, 1 / 300), compare(levels, mask, 1 / 256)
        return {
            "texton_contrast": texture[0],
            "texton_count": texture[1],
            "brightness_contrast": brightness[0],
            "brightness_count": brightness[1],
            "outline_contour": strengths[np.not_equal(*neighbours(mask))].mean(),
            "inner_contour": mosaic.contours[mask].mean(),
            "curvature": curvature(mask),
        }

    check(found, masks, reference)


def test_textons_tell_direction_and_contrast():
    stripes = np.tile(np.float32([0, 0, 1, 1]), (20, 5))
    kinds = [stripes, stripes.T, stripes / 10, 0 * stripes]
    codes = [set(features._textons(kind)[0][2:-2, 2:-2].flat) for kind in kinds]
    assert len(set.union(*codes)) == sum(map(len, codes))
    assert max(set.union(*codes)) < 64


def test_hierarchy_and_frame_features(mosaic, masks, found):
    lightness = ndimage.mean(mosaic.colours.mean(axis=2), mosaic.tiles, range(mosaic.n_tiles))
    joined = np.zeros((mosaic.n_tiles, mosaic.n_tiles))
    for tile in range(mosaic.n_tiles - 1):
        joined[tile, tile + 1 :] = np.maximum.accumulate(mosaic.levels[tile:])
    levels = (joined + joined.T)[*neighbours(mosaic.tiles)]

    def reference(mask):
        a, b = neighbours(mask)
        return {
            "outline_level": levels[a != b].mean(),
            "least_outline_level": levels[a != b].min(),
            "largest_inner_level": levels[a & b].max(initial=0),
            "inner_level": 2 * levels[a & b].sum() / (a != b).sum(),
            "weak_outline_20": np.mean(levels[a != b] < 0.2),
            "horizontal_outline": (mask[1:] != mask[:-1]).sum() / (a != b).sum(),
            "lightness": lightness[mosaic.tiles[mask]].mean(),
            "frame_share": 1 - (a != b).sum() / np.not_equal(*neighbours(np.pad(mask, 1))).sum(),
            "excess_contour": mosaic.contours[mask].sum() / mosaic.contours.sum() - mask.mean(),
            "left_contact": mask[:, 0].mean(),
            "bottom_contact": mask[-1].mean(),
        }

    check(found, masks, reference)
    assert all(np.isfinite(values).all() for values in found.values())


def test_superpixels_give_the_features_that_pixels_do(mosaic, pool, found):
    quick = features.describe(mosaic, pool, CONTEXT)
    assert (
        list(quick) == list(found) == list(pyncut.proposals.ranker.shipped_ranker().feature_names)
    )
    for name, values in quick.items():
        assert_allclose(values, found[name][: len(pool)], rtol=2e-3, atol=2e-5, err_msg=name)


def test_an_empty_mask_is_refused():
    with pytest.raises(ValueError, match="mask 1 is"):
        pyncut.proposal_features(np.eye(9), [np.eye(9), np.zeros((9, 9))])
