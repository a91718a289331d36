import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_masks import discs, noise

from pyncut import Masks, write_coco

# pycocotools hands NumPy an object with an outdated __array__.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


@pytest.fixture
def peer():
    return pytest.importorskip("pycocotools.mask")


def test_the_annotation_of_a_rectangle():
    mask = np.zeros((4, 6))
    mask[1:3, 2:5] = 1
    masks = Masks([mask], np.float32([0.5]))
    assert masks.boxes_xyxy.tolist() == [[2, 1, 5, 3]]
    assert json.loads(json.dumps(masks.to_coco(np.int64(7), np.uint8(2)))) == [
        {
            "image_id": 7,
            "category_id": 2,
            "segmentation": {"size": [4, 6], "counts": "9220003"},
            "bbox": [2, 1, 3, 2],
            "area": 6,
            "score": 0.5,
            "iscrowd": 0,
        }
    ]


@pytest.mark.parametrize("stack", [noise(70, (9, 11)), noise(9, (1, 1)), discs(140, (300, 200))])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_run_lengths_are_those_of_pycocotools(peer, stack, n_threads):
    theirs = peer.encode(np.asfortranarray(stack.transpose(1, 2, 0), np.uint8))
    ours = Masks(stack).to_coco(n_threads=n_threads)
    assert [each["segmentation"]["counts"].encode() for each in ours] == [
        each["counts"] for each in theirs
    ]
    assert_array_equal([each["bbox"] for each in ours], peer.toBbox(theirs))
    assert_array_equal(Masks.from_coco(theirs), stack)
    assert_array_equal(Masks.from_coco(ours), stack)


@pytest.mark.parametrize(
    "segmentation",
    [
        {"size": [4, 6], "counts": [9, 2, 2, 2, 2, 2, 5]},
        {"size": [4, 6], "counts": [0, 0, 9, 1, 0, 1, 2, 2, 2, 2, 5.0, 0]},
        [[2, 1, 5, 1, 5, 3, 2, 3]],
        [2, 1, 5, 1, 5, 3, 2, 3],
        [[2, 1, 4, 1, 4, 3, 2, 3], [3, 1, 5, 1, 5, 3, 3, 3], [], [0, 0, 4, 4]],
    ],
)
def test_every_way_to_write_a_rectangle(segmentation):
    masks = Masks.from_coco([{"segmentation": segmentation, "score": 0.25}], (4, 6))
    assert masks.to_coco()[0]["segmentation"]["counts"] == "9220003"
    assert masks.scores.tolist() == [0.25]


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_polygons_get_the_pixels_of_pycocotools(peer, decimals):
    rng = np.random.default_rng(decimals)
    shapes = [
        [
            rng.uniform(-15, 65, 2 * rng.integers(3, 9)).round(decimals).tolist()
            for _ in range(1 + index % 3)
        ]
        for index in range(600)
    ]
    ours = Masks.from_coco([{"segmentation": each} for each in shapes], (37, 50))
    theirs = [peer.decode(peer.merge(peer.frPyObjects(each, 37, 50))) for each in shapes]
    assert_array_equal(ours, theirs)


def test_a_polygon_far_beyond_the_image_covers_it():
    polygon = [-1e9, -1e9, 1e9, -1e9, 0, 1e9]
    assert Masks.from_coco([{"segmentation": [polygon]}], (4, 6))[0].all()


@pytest.mark.parametrize(
    ("segmentation", "message"),
    [
        (None, "no segmentation"),
        ({"size": [6, 4], "counts": "9220003"}, "its size is"),
        ({"size": [10**6, 10**6], "counts": "0"}, "at most 2"),
        ({"size": [4, 6], "counts": "922"}, "add up to 13 pixels"),
        ({"size": [4, 6], "counts": "92 2"}, "outside '0' to 'o'"),
        ({"size": [4, 6], "counts": "92o"}, "middle of a number"),
        ({"size": [4, 6], "counts": "o" * 30}, "too long"),
        ({"size": [4, 6], "counts": "O"}, "impossible length"),
        ({"size": [4, 6], "counts": [25, -1]}, "whole numbers"),
        ([[1, 2, 3]], "an x and a y"),
        ([[1, 2, 3, 4, 5, float("nan")]], "finite"),
    ],
)
def test_a_bad_segmentation_is_named(segmentation, message):
    with pytest.raises(ValueError, match=f"annotation 12: .*{message}"):
        Masks.from_coco([{"id": 12, "segmentation": segmentation}], (4, 6))


def test_annotations_need_one_image_of_a_known_size():
    with pytest.raises(ValueError, match="pass shape="):
        Masks.from_coco([{"segmentation": [[0, 0, 1, 1, 0, 1]]}])
    with pytest.raises(ValueError, match="of one image"):
        Masks.from_coco(Masks(discs(1)).to_coco(1) + Masks(discs(1)).to_coco(2))


@pytest.fixture
def truth(tmp_path):
    """A file whose ids follow neither its order nor one another."""
    pools = {"x/a.jpg": Masks(discs(3, seed=4)), "y/a.jpg": Masks(discs(2, seed=5))}
    images, annotations = [], []
    for number, (name, masks) in zip((907, 31), pools.items(), strict=True):
        images.append({"id": number, "file_name": name, "height": 40, "width": 70})
        annotations += masks.to_coco(number, 5)
    content = {
        "info": {},
        "images": images,
        "annotations": [each | {"id": at + 1} for at, each in enumerate(annotations)],
        "categories": [{"id": 9, "name": "cat"}, {"id": 5, "name": "dog"}],
    }
    (tmp_path / "truth.json").write_text(json.dumps(content))
    return tmp_path / "truth.json", pools


def test_pycocotools_scores_a_written_file(peer, truth, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    path, pools = truth
    pairs = ((f"photos/{name}", masks) for name, masks in reversed(pools.items()))
    write_coco(tmp_path / "ours.json", pairs, truth=path)
    drawn = COCO(path)
    found = drawn.loadRes(COCO(tmp_path / "ours.json").dataset["annotations"])
    for kind in ("segm", "bbox"):
        scoring = COCOeval(drawn, found, kind)
        scoring.params.useCats = 0
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[8] == 1


def test_a_file_of_its_own_counts_from_one(tmp_path):
    write_coco(
        tmp_path / "a.json", {'é "1".png': Masks([], shape=(2, 3)), "b.png": Masks(discs(2))}
    )
    content = json.loads((tmp_path / "a.json").read_text())
    assert content["images"][0] == {"id": 1, "file_name": 'é "1".png', "height": 2, "width": 3}
    assert [(each["id"], each["image_id"]) for each in content["annotations"]] == [(1, 2), (2, 2)]
    assert [each["id"] for each in content["categories"]] == [1]


@pytest.mark.parametrize(
    ("names", "shape", "message"),
    [
        (["b.jpg"], (40, 70), "no image named b.jpg"),
        (["a.jpg"], (40, 70), "several images"),
        (["x/a.jpg", "x/a.png"], (40, 70), "are one image"),
        (["x/a.jpg"], (70, 40), "has shape"),
    ],
)
def test_a_mismatch_with_the_truth_leaves_no_file(truth, tmp_path, names, shape, message):
    with pytest.raises(ValueError, match=message):
        write_coco(
            tmp_path / "ours.json", dict.fromkeys(names, Masks([], shape=shape)), truth=truth[0]
        )
    assert list(tmp_path.iterdir()) == [truth[0]]


def test_the_truth_is_never_replaced(truth):
    path, before = truth[0], truth[0].read_bytes()
    with pytest.raises(FileExistsError, match="is the truth"):
        write_coco(path, {}, truth=path)
    assert path.read_bytes() == before
