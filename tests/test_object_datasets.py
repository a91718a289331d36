import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

import pyncut
from pyncut import Masks, datasets, write_coco
from pyncut.cli import main

LABELS = np.repeat([[1] * 4 + [0] * 2 + [2] * 3 + [255] * 3], 6, axis=0)
OBJECTS, VOID = np.array([LABELS == 1, LABELS == 2]), LABELS == 255
NAMES = ["000032", "000040", "b c"]
VOC_COLOURS = {1: (128, 0, 0), 2: (0, 128, 0), 15: (192, 128, 128), 255: (224, 224, 192)}


def save(path, pixels=LABELS, palette=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(np.asarray(pixels, np.uint8))
    if palette is not None:
        picture.putpalette(palette.tobytes())
    picture.save(path)


def write_voc(root, in_colour=False):
    palette = np.zeros((256, 3), np.uint8)
    palette[list(VOC_COLOURS)] = list(VOC_COLOURS.values())
    for name in NAMES:
        save(root / f"JPEGImages/{name}.jpg")
        for kind, labels in (("Object", LABELS), ("Class", np.where(LABELS == 1, 15, LABELS))):
            content = (palette[labels],) if in_colour else (labels, palette)
            save(root / f"Segmentation{kind}/{name}.png", *content)
    (root / "ImageSets/Segmentation").mkdir(parents=True)
    (root / "ImageSets/Segmentation/train.txt").write_text("000040\n")
    (root / "ImageSets/Segmentation/val.txt").write_bytes(b"\xef\xbb\xbfb c \r\n\r\n000032\r\n\r\n")


def write_instances(path, prefix="", encoding="utf-8-sig"):
    crowd = {"size": [6, 12], "counts": [42, 30]}  # It reaches under the second object.
    drawn = [
        {"category_id": 15, "segmentation": [[0, 0, 4, 0, 4, 6, 0, 6]]},
        {"category_id": 1, "segmentation": crowd, "iscrowd": 1},
        {"category_id": 2, "segmentation": Masks(OBJECTS[1]).to_coco()[0]["segmentation"]},
        {"category_id": 3, "segmentation": []},
    ]
    images = [
        {"id": 90 - index, "file_name": f"{prefix}{name}.jpg", "height": 6, "width": 12}
        for index, name in enumerate(NAMES)
    ]
    annotations = [each | {"image_id": image["id"]} for image in images[:2] for each in drawn]
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"images": images[::-1], "annotations": annotations}, indent=1)
    path.write_text(f"\n{text}\n\n", encoding, newline="\r\n")


def assert_truth(sample, classes):
    truth = pickle.loads(pickle.dumps(sample)).read_truth()
    assert_array_equal(truth.objects, OBJECTS)
    assert_array_equal(truth.void, VOID)
    assert truth.classes.tolist() == classes
    assert sample.read_image().shape == (6, 12)


@pytest.mark.parametrize("mode", ["P", "LA"])
def test_voc_truth_that_an_editor_saved_again(tmp_path, mode):
    write_voc(tmp_path)
    for path in tmp_path.glob("Segmentation*/000040.png"):
        with Image.open(path) as picture:
            grey, colours = Image.fromarray(np.array(picture)), picture.convert("RGB")
        (colours.quantize(4) if mode == "P" else grey.convert(mode)).save(path)
    assert_truth(datasets.voc(tmp_path, "train")[0], [15, 2])


@pytest.mark.parametrize("start", ["", "VOCdevkit", "VOCdevkit/VOC2007"])
@pytest.mark.parametrize("in_colour", [False, True])
def test_voc(tmp_path, start, in_colour):
    write_voc(tmp_path / "VOCdevkit/VOC2007", in_colour)
    samples = datasets.load_objects(tmp_path / start, "val")
    assert [sample.name for sample in samples] == ["000032", "b c"]
    assert datasets.object_splits(tmp_path / start) == ["train", "val"]
    assert_truth(samples[1], [15, 2])


def test_voc_needs_neither_lists_nor_classes(tmp_path):
    save(tmp_path / "JPEGImages/a.PNG")
    save(tmp_path / "JPEGImages/unlabelled.jpg")
    save(tmp_path / "SegmentationObject/a.png")
    [sample] = datasets.voc(tmp_path)
    assert_truth(sample, [0, 0])


def test_what_voc_lacks_is_named(tmp_path):
    write_voc(tmp_path / "VOC2007")
    with pytest.raises(ValueError, match="has the splits train, val; choose one"):
        datasets.voc(tmp_path)
    (tmp_path / "VOC2007/SegmentationObject/000032.png").unlink()
    with pytest.raises(FileNotFoundError, match="no truth for 1 of the 2 photos: 000032"):
        datasets.voc(tmp_path, "val")
    write_voc(tmp_path / "VOC2012")
    with pytest.raises(ValueError, match="several data sets"):
        datasets.voc(tmp_path, "val")


def test_msrc_as_published_and_with_regions(tmp_path):
    root = tmp_path / "MSRC_ObjCategImageDatabase_v2"
    cow, horse, unlabelled = (0, 0, 128), (128, 0, 128), (0, 0, 0)
    save(root / "Images/1_1_s.bmp")
    (root / "Images/Thumbs.db").touch()
    save(
        root / "GroundTruth/1_1_s_GT.bmp",
        [[cow] * 4 + [horse] * 2 + [cow] * 3 + [unlabelled] * 3] * 6,
    )
    pieces = datasets.load_objects(tmp_path)[0].read_truth()

    (tmp_path / "newsegmentations_mats").mkdir()
    regions = np.select([LABELS == 0, VOID], [3, 4], LABELS)
    savemat(
        tmp_path / "newsegmentations_mats/1_1_s_GT.mat",
        {"newseg": regions * 1.0, "newlabels": [4, 2, 8]},
    )
    drawn = datasets.msrc(tmp_path)[0].read_truth()
    for truth, names in ((pieces, ["cow", "cow"]), (drawn, ["cow", "grass"])):
        assert_array_equal(truth.objects, OBJECTS)
        assert_array_equal(truth.void, ~OBJECTS.any(axis=0))
        assert [datasets.MSRC_CLASSES[each] for each in truth.classes] == names
    with pytest.raises(ValueError, match="has no splits"):
        datasets.load_objects(tmp_path, "val")


@pytest.mark.parametrize(
    ("file", "photos", "prefix", "split"),
    [
        ("annotations/instances_val2017.json", "val2017", "", "val"),
        ("annotations/instances_default.json", "images/default", "", None),
        ("valid/_annotations.coco.json", "valid", "", "valid"),
        ("result.json", "images", "images\\", None),
        ("labels.json", "data", "C:\\elsewhere\\", None),
        ("export/all.json", "", "", None),
    ],
)
def test_coco_in_the_usual_layouts(tmp_path, file, photos, prefix, split):
    root = tmp_path / "set"
    write_instances(root / file, prefix)
    (root / "settings.json").write_text("{}")
    write_coco(root / "proposals.json", {})
    for name in NAMES:
        save(root / photos / f"{name}.jpg")
    samples = datasets.load_objects(root, split)
    assert samples == datasets.load_objects(root / file)
    assert [(each.name, each.image_id) for each in samples] == list(
        zip(NAMES, (90, 89, 88), strict=True)
    )
    assert_truth(samples[0], [15, 2])
    assert len(samples[2].read_truth().objects) == 0


def test_coco_photos_may_lie_anywhere(tmp_path):
    write_instances(tmp_path / "a/b.json", encoding="utf-16")
    save(tmp_path / "far/away/000032.jpg")
    assert_truth(datasets.coco(tmp_path / "a/b.json", images=tmp_path / "far/away")[0], [15, 2])


IMAGE = {"id": 1, "file_name": "a.jpg", "height": 2, "width": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([], "lists no images"),
        ({"images": []}, "'annotations' is missing"),
        ({"images": [IMAGE] * 2, "annotations": []}, "one id"),
        ({"images": [IMAGE | {"width": 10**10}], "annotations": []}, "at most 2"),
        ({"images": [IMAGE], "annotations": [{"image_id": 2}]}, "no annotation's image_id"),
        ({"images": [IMAGE], "annotations": [{"image_id": 1, "bbox": [0] * 4}]}, "boxes alone"),
    ],
)
def test_a_bad_coco_file_is_named(tmp_path, content, message):
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=f"a.json .*{message}"):
        datasets.load_objects(tmp_path / "a.json")


def test_other_folders_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="no data set of objects"):
        datasets.load_objects(tmp_path)
    (tmp_path / "cut.json").write_text('{"images": [')
    with pytest.raises(ValueError, match="not a usable COCO file"):
        datasets.load_objects(tmp_path)


# The first has the void besides its object, and the second half of its object.
POOL = Masks([OBJECTS[0] | VOID, OBJECTS[1] & (np.arange(6) < 3)[:, None]], [0.9, 0.2])
EXPECTED = "Mask best overlap 0.5000 0.7500 0.7500 0.7500 0.7500"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Run the command in a folder with voc/, coco.json and an empty results/."""
    monkeypatch.chdir(tmp_path)
    write_voc(tmp_path / "voc")
    write_instances(tmp_path / "coco.json")
    (tmp_path / "results").mkdir()

    def run(options, status=0):
        assert main(["evaluate", *options.split()]) == status
        out, err = capsys.readouterr()
        return " ".join((err if status else out).split())

    return run


def test_saved_masks_are_scored(evaluate):
    POOL.save("results/b c.masks.npz")
    out = evaluate("voc --results results")
    assert out.startswith("*.masks.npz on voc, val: 1 of 2 photos Partial: 1 photos")
    assert "Truth: 2 objects" in out
    assert EXPECTED in out


@pytest.mark.parametrize("data", ["voc", "coco.json"])
def test_a_coco_file_is_matched_by_name_and_ranked_by_score(evaluate, data):
    write_coco("ours.json", {f"{name}.png": POOL[::-1] for name in NAMES})
    assert EXPECTED in evaluate(f"{data} --results ours.json")


@pytest.mark.parametrize(("data", "image_id"), [("voc", 32), ("voc", "000032"), ("coco.json", 90)])
def test_a_list_of_results_misses_what_it_leaves_out(evaluate, data, image_id):
    Path("ours.json").write_text(json.dumps(POOL.to_coco(image_id)))
    out = evaluate(f"{data} --results ours.json")
    assert "count as all missed" in out
    assert "Mask best overlap 0.2500 0.3750" in out


def test_one_result_is_not_scored_for_two_photos_of_one_name(evaluate):
    content = json.loads(Path("coco.json").read_bytes())
    for image, folder in zip(content["images"], "zyx", strict=True):
        image["file_name"] = f"{folder}/a.jpg"
    Path("coco.json").write_text(json.dumps(content))
    write_coco("ours.json", {"y/a.jpg": POOL})
    assert "do not tell" in evaluate("coco.json --results ours.json --first 1", 1)


@pytest.mark.parametrize(
    ("width", "score", "message"), [(24, 1, "has shape (6, 24)"), (12, np.nan, "score is NaN")]
)
def test_boxes_that_cannot_be_placed_or_ranked_are_refused(evaluate, width, score, message):
    image = {"id": 1, "file_name": "000032.jpg", "height": 6, "width": width}
    box = {"image_id": 1, "bbox": [6, 0, 3, 6], "score": score}
    Path("ours.json").write_text(json.dumps({"images": [image], "annotations": [box]}))
    assert message in evaluate("voc --results ours.json", 1)


def test_a_list_of_boxes(evaluate):
    Path("ours.json").write_text(json.dumps([{"image_id": 90, "bbox": [6, 0, 3, 6], "score": 1}]))
    out = evaluate("coco.json --results ours.json --first 1")
    assert "Box best overlap 0.5000" in out
    assert "Mask" not in out


def test_proposing_is_the_default(evaluate, monkeypatch):
    calls = []

    def propose(image, **options):
        calls.append((image.shape, options))
        return POOL

    monkeypatch.setattr(pyncut, "propose_objects", propose)
    monkeypatch.setattr(pyncut.Ranker, "load", lambda path: f"loaded {path}")
    assert EXPECTED in evaluate("voc --split train")
    assert EXPECTED in evaluate(
        "coco.json --images voc/JPEGImages --first 1 --ranker r --threads 3"
    )
    assert calls == [
        ((6, 12), {"n_threads": None, "ranker": None}),
        ((6, 12), {"n_threads": 3, "ranker": "loaded r"}),
    ]


def test_the_chart(evaluate, monkeypatch):
    pytest.importorskip("matplotlib")
    POOL.save("results/000032.npz")
    assert evaluate("voc --results results --plot -o out").endswith("Wrote out/recall.png")
    assert np.ptp(pyncut.read_image("out/recall.png"), axis=2).any()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs matplotlib" in evaluate("voc --results results --plot", 1)
    assert EXPECTED in evaluate("voc --results results")


def test_label_images_beside_a_coco_file_are_scored_as_segments(evaluate):
    write_instances(Path("both/instances.json"))
    for path in ("both/images/000032.png", "both/masks/000032.png", "results/000032.labels.png"):
        save(path)
    POOL.save("results/000032.masks.npz")
    assert "Boundary F" in evaluate("both --results results")
    assert EXPECTED in evaluate("both/instances.json --results results")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("voc --results results", "photo 000032: the proposals have shape (3, 3)"),
        ("voc --results results --split train", "no result for any of the 1 photos"),
        ("voc --results results --ranker r", "not to stored --results"),
        ("voc --split test", "has the splits train, val"),
        ("voc -k 3", "-k is for contours and segments"),
        ("voc --method energy", "--method energy is for contours"),
        ("voc --images results", "goes with a COCO file"),
        ("coco.json", "there is no photo 000032.jpg; see --images"),
        ("coco.json --results coco.json --last 1", "no objects"),
        ("results --method proposals", "no data set of objects"),
    ],
)
def test_mistakes_in_the_command_are_named(evaluate, options, message):
    Masks(np.eye(3)).save("results/000032.masks.npz")
    assert message in evaluate(options, 1)
