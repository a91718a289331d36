import doctest
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage.morphology import thin

from pyncut import _core, metrics
from pyncut._labels import label_boundaries
from pyncut.metrics import _boundaries, _predictions, _regions

CONTEXT = _core.Context(2, None)


def smooth_map(rng, shape, sigma=1.5):
    field = ndimage.gaussian_filter(rng.random(shape), sigma)
    return (field - field.min()) / max(np.ptp(field), 1e-9)


def cells(rng, shape, n_cells):
    pixels = np.indices(shape).reshape(2, -1).T
    return cdist(pixels, rng.random((n_cells, 2)) * shape).argmin(axis=1).reshape(shape)


def line(*cols):
    marked = np.zeros((20, 30), bool)
    marked[:, cols] = True
    return marked


def stripes_ucm2():
    """Three stripes of 6 x 4 pixels. The first two merge at 0.3, and all at 0.8."""
    ucm2 = np.zeros((13, 25))
    ucm2[:, 8], ucm2[:, 16] = 0.3, 0.8
    return ucm2, np.repeat([[1] * 4 + [2] * 4 + [3] * 4], 6, axis=0)


@pytest.mark.parametrize("module", [_boundaries, _predictions, _regions])
def test_examples_run(module):
    assert doctest.testmod(module, extraglobs={"np": np}).failed == 0


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (40, 1), (30, 64), (33, 150)])
@pytest.mark.parametrize("sigma", [0, 1, 4])
def test_thinning_agrees_with_scikit_image(shape, sigma):
    strength = smooth_map(np.random.default_rng(0), shape, sigma).round(1)
    thresholds = np.array([0, 0.2, 0.41, 0.42, 0.5, 0.7, 2])
    levels = _core.boundary_pixels(strength, thresholds, True, CONTEXT)
    for pixels, threshold in zip(levels, thresholds, strict=True):
        assert_array_equal(pixels, np.flatnonzero(thin(strength >= threshold)))


def shortest_matching(found, truth, tolerance):
    """Return the size and the length of the shortest largest matching."""
    distances = cdist(np.argwhere(found), np.argwhere(truth))
    chosen = distances[linear_sum_assignment(np.where(distances <= tolerance, distances, 1e6))]
    return (chosen <= tolerance).sum(), chosen[chosen <= tolerance].sum()


@pytest.mark.parametrize("seed", range(12))
def test_matching_is_the_shortest_of_the_largest(seed):
    rng = np.random.default_rng(seed)
    tolerance = rng.choice([0, 1, 1.5, 2.5, 4.3, 100])
    truth = rng.random((12, 14)) < rng.uniform(0.05, 0.4)
    levels = [rng.random(truth.shape) < share for share in (0.1, 0.5, 0, 0.2, 0.05, 0.3)]

    def count(levels, truths):
        scores = metrics.boundary_scores(levels, truths, tolerance=tolerance, thin=False)
        return scores.counts[0]

    for found, counts in zip(levels, count(levels, truth), strict=True):
        size, length = shortest_matching(found, truth, tolerance)
        assert_array_equal(counts, [size, truth.sum(), size, found.sum()])
        # Only counts come out. A second truth of one pixel adds no hit if that pixel had one.
        matched = np.zeros_like(found)
        for pixel in map(tuple, np.argwhere(found)):
            probe = np.zeros_like(found)
            probe[pixel] = True
            matched[pixel] = count([found, *levels], [truth, probe])[0, 2] == size
        assert matched.sum() == size
        assert_allclose(shortest_matching(matched, truth, tolerance), (size, length), atol=1e-4)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_threshold_scores_the_same_alone_as_in_a_sweep(n_threads):
    rng = np.random.default_rng(0)
    strength = smooth_map(rng, (50, 70))
    truths = [cells(rng, strength.shape, n_cells) for n_cells in (3, 10, 40)]
    sweep = metrics.boundary_scores(strength, truths, tolerance=3, n_threads=n_threads)
    for threshold, counts in zip(sweep.thresholds[::7], sweep.counts[0, ::7], strict=True):
        alone = metrics.boundary_scores(strength, truths, tolerance=3, thresholds=[threshold])
        assert_array_equal(alone.counts[0, 0], counts)
        found = thin(strength >= threshold)
        sizes = [shortest_matching(found, thin(label_boundaries(t)), 3)[0] for t in truths]
        assert counts[0] == sum(sizes)


@pytest.mark.parametrize(
    ("cols", "precision", "recall"), [((12,), 1, 1), ((13,), 0, 0), ((10, 11), 0.5, 1)]
)
def test_a_vertical_line(cols, precision, recall):
    best = metrics.boundary_scores(line(*cols), line(10), tolerance=2.5, thin=False).best
    assert (best.precision, best.recall) == (precision, recall)
    assert best.f == pytest.approx(2 * precision * recall / (precision + recall or 1))


def test_a_long_chain_shifts_as_a_whole():
    found, truth = np.ones((2, 1, 100_000), bool)
    found[0, 0] = truth[0, -1] = False
    assert metrics.boundary_scores(found, truth, tolerance=1, thin=False).ods == 1


def test_precision_needs_one_annotator_and_recall_all():
    best = metrics.boundary_scores(line(5, 15), [line(5), line(15, 25)]).best
    assert (best.precision, best.recall) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8"])
def test_a_value_equal_to_a_threshold_is_kept(dtype):
    strength = np.asfortranarray(line(10) * 0.7).astype(dtype)
    scores = metrics.boundary_scores(strength, line(10), thresholds=[0.69, 0.7, 0.71])
    assert_array_equal(scores.recall, [1, 1, 0])


def test_pooled_figures():
    counts = [[[10, 10, 10, 40], [5, 10, 5, 5]], [[30, 30, 30, 40], [5, 30, 5, 5]]]
    scores = metrics.BoundaryScores(np.array([0.2, 0.8]), np.array(counts))
    assert_allclose([scores.recall, scores.precision], [[1, 0.25], [0.5, 1]])
    recall, precision = np.linspace([1, 0.5], [0.25, 1], 100).T
    assert scores.ods == pytest.approx(max(2 * recall * precision / (recall + precision)))
    assert scores.ods > scores.f.max()
    assert scores.ois == pytest.approx(2 * 35 / (40 + 45))
    assert scores.ap == pytest.approx(0.76 * 0.75)
    assert len(scores.per_image) == 2


def slow_region_measures(labels, truth):
    ours = [labels == value for value in np.unique(labels)]
    theirs = [truth == value for value in np.unique(truth)]
    covered = sum(b.mean() * max((a & b).sum() / (a | b).sum() for a in ours) for b in theirs)
    pairs = itertools.combinations(zip(labels.flat, truth.flat, strict=True), 2)
    rand = np.mean([(p[0] == q[0]) == (p[1] == q[1]) for p, q in pairs])
    shares = [((a & b).mean(), a.mean(), b.mean()) for a in ours for b in theirs]
    return covered, rand, -sum(p * np.log2(p * p / (a * b)) for p, a, b in shares if p)


@pytest.mark.parametrize("relabel", [lambda x: x, lambda x: x * 10**12 - 5, lambda x: x.T > 2])
def test_region_measures_follow_their_definitions(relabel):
    rng = np.random.default_rng(0)
    labels = relabel(cells(rng, (11, 11), 7))
    truths = [cells(rng, (11, 11), 4), rng.integers(3, size=(11, 11), dtype=np.uint8)]
    measures = metrics.covering, metrics.rand_index, metrics.variation_of_information
    expected = np.mean([slow_region_measures(labels, truth) for truth in truths], axis=0)
    assert_allclose([measure(labels, truths) for measure in measures], expected)
    assert_allclose([measure(labels, labels) for measure in measures], [1, 1, 0], atol=1e-12)
    assert [measure([[4]], [[0]]) for measure in measures] == [1, 1, 0]


def test_a_3d_array_is_one_volume():
    labels, truth = np.random.default_rng(0).integers(3, size=(2, 4, 5, 6))
    measures = metrics.covering, metrics.rand_index, metrics.variation_of_information
    expected = slow_region_measures(labels, truth)
    assert_allclose([measure(labels, truth) for measure in measures], expected)
    assert metrics.region_scores(truth, truth).covering.curve.tolist() == [1]
    assert_allclose(
        metrics.region_scores([labels, truth], [truth, truth]).covering.curve, [expected[0], 1]
    )
    with pytest.raises(ValueError, match="levels or annotators as a list"):
        metrics.region_scores(labels[0], truth)
    with pytest.raises(TypeError, match="integer labels"):
        metrics.region_scores(labels / 2, truth)


def test_covering_pools_by_area_and_the_others_by_image():
    small, large = np.array([[1, 2]]), np.ones((1, 6), int)
    scores = metrics.region_benchmark(
        ([small, small * 0], [np.arange(6)[None], large]), iter([small, large])
    )
    assert_allclose(scores.covering.curve, [3 / 8, 7 / 8])
    assert (scores.covering.threshold, scores.covering.ois) == (2, 1)
    assert_allclose(scores.rand_index.curve, [0.5, 0.5])
    assert scores.variation_of_information.ods == pytest.approx(0.5)
    assert scores.variation_of_information.ois == 0


def test_best_covering_lets_each_region_choose_its_level():
    scores = metrics.region_scores([[[1, 1, 2, 3]], [[1, 2, 3, 3]]], [[1, 1, 2, 2]])
    assert (scores.covering.ois, scores.best_covering) == (0.75, 1)


def test_hierarchies_ucm2_maps_and_lists_agree():
    ucm2, stripes = stripes_ucm2()
    levels = [stripes, stripes // 3, stripes * 0]
    hierarchy = metrics.ClosedContours(ucm2[2::2, 2::2])
    for prediction in (ucm2, hierarchy, levels):
        options = {"thresholds": [0.1, 0.5, 0.9]}
        regions = metrics.region_scores(prediction, stripes, **options)
        assert_allclose(regions.covering.curve, [1, 2 / 3, 1 / 3])
        assert_allclose(metrics.boundary_scores(prediction, stripes, **options).recall, [1, 0.5, 0])


def test_regions_are_recovered_from_their_outlines():
    labels = cells(np.random.default_rng(1), (60, 80), 8)
    assert (
        metrics.covering(metrics.ClosedContours(label_boundaries(labels)).cut(level=0), labels)
        > 0.99
    )
    assert_array_equal(metrics.ClosedContours(np.ones((2, 2))).cut(level=0.5), 1)


@pytest.mark.parametrize("benchmark", [metrics.boundary_benchmark, metrics.region_benchmark])
def test_results_pickle_and_progress_cancels(benchmark):
    ucm2, stripes = stripes_ucm2()
    heard = []
    scores = benchmark([ucm2] * 2, [stripes] * 2, progress=heard.append)
    assert heard == [0.5, 1, 1]
    assert repr(pickle.loads(pickle.dumps(scores))) == repr(scores)
    assert "ods=1.0000" in repr(scores)
    with pytest.raises(ZeroDivisionError):
        benchmark([ucm2], [stripes], progress=lambda _: 1 / 0)


LABELS = np.arange(30).reshape(5, 6)


@pytest.mark.parametrize(
    ("prediction", "truths", "options", "message"),
    [
        (LABELS.T, LABELS, {}, r"shape \(6, 5\), but the truth has shape \(5, 6\)"),
        (LABELS * 1.0, LABELS, {}, r"\[0, 1\], got 0 to 29"),
        (LABELS * np.nan, LABELS, {}, "got nan"),
        (np.zeros((5, 6, 3)), LABELS, {}, r"got shape \(5, 6, 3\)"),
        ([LABELS / 30] * 2, LABELS, {}, "must hold integer labels"),
        (LABELS, LABELS / 2, {}, "truths must hold integer labels"),
        (np.stack([LABELS] * 2), LABELS, {}, "levels or annotators as a list"),
        (np.stack([LABELS] * 2), np.stack([LABELS] * 2), {}, "2-D only"),
        (LABELS, [], {}, "truths must not be empty"),
        (LABELS, [LABELS, LABELS.T], {}, "one shape"),
        (LABELS, LABELS, {"thresholds": [0.5, 0.2]}, "ascending"),
        (LABELS, LABELS, {"thresholds": 0.5}, "if not a list, must be an integer"),
        (LABELS, LABELS, {"tolerance": -1}, "tolerance must be at least 0"),
    ],
)
def test_bad_input_is_named(prediction, truths, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        metrics.boundary_scores(prediction, truths, **options)


@pytest.mark.parametrize(
    ("predictions", "truths", "message"),
    [
        ([], [], "no images"),
        ([LABELS], [LABELS] * 2, "image 1 has no prediction"),
        ([LABELS, [LABELS] * 2], [LABELS] * 2, "same levels"),
        ([LABELS, LABELS / 30], [LABELS] * 2, "image 1: .* soft map"),
    ],
)
def test_bad_data_sets_are_named(predictions, truths, message):
    with pytest.raises((TypeError, ValueError), match=message):
        metrics.region_benchmark(predictions, truths)


def test_a_matching_too_large_for_memory_is_refused():
    everything = np.ones((1000, 1000), bool)
    with pytest.raises(MemoryError, match="lower the tolerance"):
        metrics.boundary_scores(everything, everything, relative_tolerance=1, thin=False)
