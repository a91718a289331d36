import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_masks import discs, plain_box, plain_iou

from pyncut import Masks, metrics, plot
from pyncut._sheet import contact_sheet
from pyncut.datasets import ObjectTruth

POOLS = [discs(count, seed=count) for count in (40, 7, 25)]
OBJECTS = [discs(count, seed=100 + count) for count in (1, 5, 3)]
VOIDS = [np.random.default_rng(seed).random((40, 70)) < 0.2 for seed in range(3)]
IMAGES = list(zip(POOLS, OBJECTS, VOIDS, strict=True))


def filled_boxes(stack):
    filled = np.zeros_like(stack)
    for box, (left, top, right, bottom) in zip(filled, map(plain_box, stack), strict=True):
        box[top:bottom, left:right] = True
    return filled


def plain_f(found, true):
    precision, recall = ((found & true).sum() / max(each.sum(), 1) for each in (found, true))
    return 2 * precision * recall / (precision + recall or 1)


@pytest.fixture(scope="module")
def scores():
    truths = (ObjectTruth(Masks(objects), void, None) for _, objects, void in IMAGES)
    return metrics.proposal_benchmark(POOLS, truths)


@pytest.mark.parametrize("count", [1, 10, 30, None])
def test_each_measure_against_its_definition(scores, count):
    best, boxes, areas, f = [], [], [], []
    for pool, objects, void in IMAGES:
        best += list(plain_iou(pool[:count], objects, void).max(axis=0))
        boxes += list(plain_iou(filled_boxes(pool[:count]), filled_boxes(objects)).max(axis=0))
        areas += [(each & ~void).sum() for each in objects]
        f += [max(plain_f(a & ~void, b & ~void) for a in pool[:count]) for b in objects]
    for ours, plain in ((scores.masks, best), (scores.boxes, boxes)):
        assert_allclose(ours.per_object(count), plain)
        assert_allclose(ours.average_best_overlap(count), np.mean(plain))
        assert ours.recall(count, threshold=0.3) == np.mean(np.array(plain) >= 0.3)
    assert_allclose(scores.masks.covering(count), np.dot(best, areas) / sum(areas))
    assert_allclose(scores.masks.best_f(count), np.mean(f))


def test_the_table(scores):
    lines = [
        " ".join(line.split()) for line in repr(pickle.loads(pickle.dumps(scores))).splitlines()
    ]
    assert lines[:3] == [
        "ProposalScores(n_images=3, n_objects=9)",
        "First 1 10 100 1,000 all",
        "Proposals per image 1.0 9.0 24.0 24.0 24.0",
    ]
    figures = (f"{scores.masks.average_best_overlap(n):.4f}" for n in (1, 10, 100, 1000, None))
    assert lines[3] == "Mask best overlap " + " ".join(figures)


def test_boxes_alone_score_as_the_boxes_of_masks(scores):
    only = metrics.proposal_benchmark([Masks(pool).boxes_xyxy for pool in POOLS], OBJECTS)
    assert_array_equal(only.boxes.per_object(5), scores.boxes.per_object(5))
    assert only.masks is None
    assert "Mask" not in only.table()
    with pytest.raises(ValueError, match="masks for all images"):
        metrics.ProposalScores.pool([only, scores])


def test_an_overlap_of_exactly_the_threshold_is_found():
    assert metrics.proposal_scores([[[1, 1]]], [[[1, 0]]]).masks.recall() == 1


def test_nothing_proposed_and_nothing_to_find():
    missed = metrics.proposal_scores([], OBJECTS[1])
    hidden = metrics.proposal_scores(POOLS[0], OBJECTS[0], OBJECTS[0][0])
    assert (missed.n_objects, missed.masks.covering()) == (5, 0)
    assert hidden.n_objects == 0
    assert np.isnan(hidden.masks.recall())
    assert metrics.ProposalScores.pool([hidden, missed]).masks.average_best_overlap() == 0


@pytest.mark.parametrize(
    ("proposals", "message"),
    [
        ([Masks(np.eye(3))], "image 0: the proposals have shape"),
        ([np.ones((40, 70), int)], "from_labels"),
        ([[[9, 9, 2, 2]]], "not width and height"),
        ([], "has no prediction"),
    ],
)
def test_mistakes_are_named(proposals, message):
    with pytest.raises(ValueError, match=message):
        metrics.proposal_benchmark(proposals, [Masks(OBJECTS[0])])


def test_the_figures(scores):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = plot.recall({"ours": scores}, figure.add_subplot(121), thresholds=[0.3], boxes=True)
    [curve] = ax.lines
    assert curve.get_label() == "ours, IoU 0.3"
    ends = [[1, scores.boxes.recall(1, threshold=0.3)], [24, scores.boxes.recall(threshold=0.3)]]
    assert curve.get_xydata()[[0, -1]].tolist() == ends
    masks = Masks(POOLS[0])
    shown = plot.masks(VOIDS[0], masks, figure.add_subplot(122), n_masks=3).images[0].get_array()
    assert_array_equal(shown, contact_sheet(VOIDS[0], masks[:3]))
