import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from sklearn.ensemble import RandomForestRegressor

import pyncut
from pyncut import Masks, Ranker, propose_objects
from pyncut._runtime import make_context
from pyncut.cli import main
from pyncut.proposals.pool import gather, select
from pyncut.proposals.propose import as_picture, lay_out
from pyncut.training.ranker import as_ranker

CONTEXT = make_context(None, None)
RED, BLUE = (200, 30, 30), (30, 40, 200)


def painted(*layers, noise=8, seed=0):
    picture = np.full((*layers[0][0].shape, 3), 128.0)
    for mask, colour in layers:
        picture[mask] = colour
    picture += np.random.default_rng(seed).normal(0, noise, picture.shape)
    return picture.clip(0, 255).astype(np.uint8)


def shapes(zoom=1):
    y, x = np.mgrid[: int(120 * zoom), : int(160 * zoom)] / zoom
    square = (abs(y - 40) < 20) & (abs(x - 40) < 20)
    disc = np.hypot(y - 75, x - 110) < 25
    return painted((square, RED), (disc, BLUE)), np.stack([square, disc])


@pytest.mark.parametrize(
    ("zoom", "graph"), [(1, "superpixels"), (9, "superpixels"), (0.5, "pixels")]
)
def test_a_square_and_a_disc_are_among_the_first(zoom, graph):
    picture, truth = shapes(zoom)
    masks = propose_objects(picture, 10, graph=graph)
    assert masks.shape == picture.shape[:2]
    assert masks.iou(truth).max(axis=0).min() >= 0.9


def test_the_pixel_form_is_scaled_back_up():
    picture, truth = shapes()
    masks = propose_objects(picture, 10, graph="pixels", max_pixels=3000)
    assert masks.iou(truth).max(axis=0).min() >= 0.85


def test_the_pool_is_varied_and_its_order_is_fixed():
    photo = data.coffee()[::2, ::2]
    pool = propose_objects(photo, n_threads=3)
    assert len(pool) > 1000
    assert 0 < pool.areas.min() <= pool.areas.max() < photo[..., 0].size
    assert np.triu(pool.iou(pool), 1).max() <= 0.9 + 1e-6
    assert (np.diff(pool.scores) <= 0).all()
    assert 0 <= pool.scores[-1] < pool.scores[0] <= 1
    for count, image in [(10, photo), (100, photo / 255), (10, np.asfortranarray(photo))]:
        first = propose_objects(image, count, n_threads=1)
        assert_array_equal(first, pool[:count])
        assert_array_equal(first.scores, pool.scores[:count])


def hard_objects():
    y, x = np.mgrid[:240, :320]
    ring = abs(np.hypot(y - 120, x - 160) - 70) < 8
    small = np.hypot(y - 47, x - 63) < 5
    disc, bar = np.hypot(y - 120, x - 160) < 60, abs(x - 160) < 12
    return {
        "hollow": (painted((ring, RED)), ring),
        "small": (painted((disc, BLUE), (small, RED)), small),
        "occluded": (painted((disc, RED), (bar, BLUE)), disc & ~bar),
    }


@pytest.mark.parametrize("kind", ["hollow", "small", "occluded"])
def test_the_papers_weak_cases_are_found(kind):
    picture, truth = hard_objects()[kind]
    assert propose_objects(picture, 100).iou(truth).max() >= 0.9


@pytest.mark.parametrize("graph", ["superpixels", "pixels"])
def test_a_point_or_a_box_picks_its_object(graph):
    picture, (square, disc) = shapes(0.5)
    clicked = propose_objects(picture, point=(40, 55), graph=graph)
    assert all(mask[40, 55] for mask in clicked)
    assert clicked[:3].iou(disc).max() >= 0.9
    assert propose_objects(picture, box=(9, 10, 31, 30), graph=graph).iou(square)[0] >= 0.9


def test_every_mask_holds_the_point_of_a_large_picture_even_at_an_edge():
    picture, _ = shapes(9)
    for col in (179, 180, 181, 182):
        assert all(mask[360, col] for mask in propose_objects(picture, 8, point=(360, col)))


def test_a_point_between_two_working_pixels_is_in_every_mask():
    picture = np.pad(np.ones((24, 24)), [(21, 21), (23, 19)])
    masks = propose_objects(picture, point=(33, 22), graph="pixels", max_pixels=44 * 44)
    assert np.asarray(masks)[:, 33, 22].mean() == 1


@pytest.mark.parametrize("graph", ["superpixels", "pixels"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (9, 9), (20, 30, 6)])
def test_odd_pictures(shape, graph):
    options = {"graph": graph, "channel_axis": -1 if len(shape) == 3 else None}
    assert len(propose_objects(np.ones(shape), **options)) == 0
    noise = np.random.default_rng(0).random(shape)
    for prompt in [{}, {"point": (0, 0)}, {"box": (0, 0, 1, 1)}]:
        masks = propose_objects(noise, **options, **prompt)
        assert masks.shape == shape[:2]
        assert masks.areas.all()


def test_the_callers_contours_are_followed():
    outline = np.pad(np.pad(np.zeros((28, 38)), 1, constant_values=1), 20)
    masks = propose_objects(np.zeros(outline.shape), contours=outline)
    assert masks.iou(np.pad(np.ones((29, 39)), ((21, 20), (21, 20)))).max() > 0.95


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n_proposals": 0}, ValueError, "n_proposals must be at least 1"),
        ({"point": (9, 0)}, ValueError, r"not \(row, col\) in an image"),
        ({"point": (1, 2, 3)}, ValueError, "point must be"),
        ({"box": (5, 5, 2, 8)}, ValueError, "holds nothing"),
        ({"point": (8, 8), "box": (0, 0, 4, 4)}, ValueError, "outside"),
        ({"graph": "voxels"}, ValueError, "graph must be one of"),
        ({"diversity": 1}, ValueError, "diversity must be"),
        ({"ranker": "mine.npz"}, TypeError, r"Ranker\.load"),
        ({"image": np.ones((5, 6, 7)), "channel_axis": None}, ValueError, "volume"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        propose_objects(**{"image": np.eye(9)} | options)


@pytest.mark.parametrize(("penalty", "max_overlap"), [(0.4, 1), (0, 0.6)])
def test_selection_is_the_plain_greedy_one(penalty, max_overlap):
    picture = as_picture(data.chelsea()[::3, ::3], "auto", CONTEXT)
    mosaic = lay_out(picture, None, None, CONTEXT)[1]
    pool = gather(mosaic, None, CONTEXT)[::7]
    masks = Masks.from_regions(mosaic.tiles, pool)
    iou, scores = masks.iou(masks), np.random.default_rng(0).random(len(pool), np.float32)
    expected, nearest = [], np.zeros(len(pool))
    while (open_ := np.setdiff1d(np.flatnonzero(nearest <= max_overlap), expected)).size:
        expected.append(open_[(scores - penalty * nearest)[open_].argmax()])
        nearest = np.maximum(nearest, iou[expected[-1]])
    order, _ = select(mosaic, pool, scores, CONTEXT, penalty=penalty, max_overlap=max_overlap)
    assert_array_equal(order, expected)


@pytest.fixture(scope="module")
def forest():
    x = np.random.default_rng(0).normal(size=(700, 2)).astype(np.float32)
    return RandomForestRegressor(5, max_leaf_nodes=40, random_state=0).fit(x, x.prod(axis=1) > 0)


def test_a_ranker_predicts_what_scikit_learn_does(forest, tmp_path):
    as_ranker(forest, ("b", "a")).save(tmp_path / "ranker")
    ranker = pickle.loads(pickle.dumps(Ranker.load(tmp_path / "ranker")))
    x = np.random.default_rng(1).normal(size=(1001, 2)).astype(np.float32)
    thresholds = forest.estimators_[0].tree_.threshold
    x[: len(thresholds)] = thresholds[:, None]
    found = ranker.predict({"a": x[:, 1], "b": x[:, 0], "c": x[:, 0]}, CONTEXT)
    assert_allclose(found**2, forest.predict(x), atol=3e-4)
    with pytest.raises(ValueError, match="unknown here"):
        propose_objects(shapes()[0], ranker=ranker)


def test_a_ranker_of_format_1_still_opens():
    ranker = Ranker.load(Path(__file__).with_name("data") / "ranker-format-1.npz")
    assert_allclose(ranker.predict({"area": np.array([0.05, 0.5])}, CONTEXT), [0.5, 1])
    masks = propose_objects(shapes()[0], ranker=ranker, diversity=0)
    assert_array_equal(masks.scores >= 0.75, masks.areas / (120 * 160) > 0.1)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("format", lambda _: np.int64(2), "format 2; upgrade"),
        ("roots", lambda roots: roots + np.int32(10**6), "root is not a node"),
        ("children", np.negative, "does not follow its parent"),
        ("children", lambda children: children[:-1], "differ in length"),
        ("features", lambda features: features + np.int32(1), "unknown feature"),
        ("values", lambda values: values * np.float32(np.nan), "not finite"),
        ("values", lambda values: values + np.float32(2), r"not in \[0, 1\]"),
        ("values", lambda values: values.astype(object), "must be 1-D float32"),
    ],
)
def test_a_damaged_ranker_is_a_clear_error(forest, tmp_path, name, change, message):
    path = tmp_path / "ranker.npz"
    as_ranker(forest, ("a", "b")).save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(ValueError, match=f"not a usable ranker.*{message}"):
        Ranker.load(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match="not a usable ranker"):
        Ranker.load(path)


def test_the_shipped_ranker_is_small():
    assert Path(pyncut.proposals.__file__).with_name("voc2007.npz").stat().st_size <= 2e6


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A COCO data set in which only the discs are objects."""
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    picture, (_, disc) = shapes()
    truths = {}
    for name, step in [("a.png", 1), ("b.png", -1)]:
        Image.fromarray(picture[::step]).save(f"images/{name}")
        truths[name] = Masks(disc[::step])
    pyncut.write_coco("truth.json", truths)
    # Saved again, as by a script that corrects it, the file is the user's.
    Path("truth.json").write_text(json.dumps(json.loads(Path("truth.json").read_text())))


@pytest.mark.usefixtures("folder")
def test_propose_writes_what_pycocotools_scores():
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    command = "propose images/b.png images/a.png -n 9 -o out --coco all.json --truth truth.json"
    assert main(command.split()) == main(command.split()) == 0
    names = [f"{n}.{end}" for n in "ab" for end in ("coco.json", "masks.npz", "sheet.png")]
    assert sorted(path.name for path in Path("out").iterdir()) == names
    own = json.loads(Path("out/a.coco.json").read_text())
    assert own["images"][0]["file_name"] == "a.png"
    assert_array_equal(Masks.from_coco(own["annotations"]), Masks.load("out/a.masks.npz"))
    scorer = COCOeval(COCO("truth.json"), COCO("all.json"))
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    assert scorer.stats[8] >= 0.9  # The mean recall.


@pytest.mark.usefixtures("folder")
def test_propose_replaces_no_file_of_the_users(capsys):
    Path("a.coco.json").write_text("mine")
    truth = Path("truth.json").read_text()
    assert main(["propose", "images/a.png", "-o", "."]) == 0
    assert main(["propose", "images/a.png", "-o", ".", "--coco", "truth.json"]) == 1
    assert "would be replaced" in capsys.readouterr().err
    assert (Path("a.coco.json").read_text(), Path("truth.json").read_text()) == ("mine", truth)
    assert Path("a.png.coco.json").exists()


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("stray", "message"), [("c.png", "no image named"), ("a.png", "one image")]
)
def test_a_photo_that_does_not_fit_the_truth_fails_alone(capsys, stray, message):
    Path(stray).write_bytes(Path("images/a.png").read_bytes())
    command = f"propose images {stray} -n 2 -o out --coco new/all.json --truth truth.json"
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    images = json.loads(Path("new/all.json").read_text())["images"]
    assert [image["file_name"] for image in images] == ["images/a.png", "images/b.png"]


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("name", ["b.coco.json", "b.masks.npz"])
def test_the_joint_file_replaces_no_result_of_one_image(capsys, name):
    for inputs in ("images", "images/a.png"):
        assert main(f"propose {inputs} -n 2 -o out --coco out/{name}".split()) == 1
        assert "result of one image" in capsys.readouterr().err
    assert len(json.loads(Path("out/b.coco.json").read_text())["images"]) == 1
    assert len(Masks.load("out/b.masks.npz")) == 2


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("command", ["train ranker truth.json -o r.npz", "evaluate truth.json"])
def test_a_missing_photo_is_named_before_any_is_read(capsys, command):
    Path("images/a.png").write_text("damaged")
    Path("images/b.png").unlink()
    assert main(command.split()) == 1
    assert "there is no photo images/b.png" in capsys.readouterr().err


@pytest.mark.usefixtures("folder")
def test_a_trained_ranker_prefers_the_objects_that_it_was_shown(capsys):
    assert main(["train", "ranker", "truth.json", "-o", "discs.npz"]) == 0
    picture, (_, disc) = shapes()
    assert propose_objects(picture, 1, ranker=Ranker.load("discs.npz")).iou(disc) >= 0.9
    assert main(["evaluate", "truth.json", "--ranker", "discs.npz"]) == 0
    assert main(["train", "ranker", "truth.json", "-o", "truth.json"]) == 1
    assert "is not a ranker" in capsys.readouterr().err
