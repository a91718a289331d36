import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

from pyncut import datasets

LABELS = np.repeat([[1] * 4 + [2] * 4 + [3] * 4], 6, axis=0)


def save(path, pixels=LABELS, dtype=np.uint8):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, dtype)).save(path)


def write_bsds(root, names, truths):
    (root / "groundTruth/val").mkdir(parents=True)
    cells = np.empty((1, len(truths)), object)
    cells[0] = [{"Segmentation": truth.astype(np.uint16), "Boundaries": 0} for truth in truths]
    for name in names:
        save(root / f"images/val/{name}.jpg", np.dstack([LABELS] * 3))
        savemat(root / f"groundTruth/val/{name}.mat", {"groundTruth": cells})
    (root / "images/val/Thumbs.db").touch()


@pytest.mark.parametrize("start", ["", "BSR", "BSR/BSDS500", "BSR/BSDS500/data"])
@pytest.mark.parametrize("truths", [[LABELS], [LABELS, LABELS // 2]])
def test_bsds500_is_found_from_any_root(tmp_path, start, truths):
    write_bsds(tmp_path / "BSR/BSDS500/data", ["9", "100", "20"], truths)
    samples = datasets.bsds500(str(tmp_path / start), "val")
    assert [sample.name for sample in samples] == ["100", "20", "9"]
    assert samples == datasets.load(tmp_path / start, "val") == pickle.loads(pickle.dumps(samples))
    assert datasets.splits(tmp_path / start) == ["val"]
    assert samples[0].read_image().shape == (6, 12, 3)
    assert_array_equal(samples[0].read_segmentations(), truths)


def test_bsds500_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        datasets.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="is not BSDS500"):
        datasets.bsds500(tmp_path, "val")
    write_bsds(tmp_path, ["1"], [LABELS])
    for split in ("test", None):
        with pytest.raises(ValueError, match="has the splits val"):
            datasets.load(tmp_path, split)

    [sample] = datasets.load(tmp_path, "val")
    [path] = sample.truth_paths
    for variables, message in [({"x": 1}, "named groundTruth"), ({"groundTruth": 1}, "cells")]:
        savemat(path, variables)
        with pytest.raises(ValueError, match=message):
            sample.read_segmentations()
    path.write_bytes(b"not MATLAB")
    with pytest.raises(ValueError, match=r"cannot read .*1\.mat"):
        sample.read_segmentations()


def test_every_kind_of_png_gives_the_regions(tmp_path):
    save(tmp_path / "images/a.jpg")
    save(tmp_path / "truth/a/1-grey.png")
    save(tmp_path / "truth/a/2-deep.png", LABELS + 1000, np.uint16)
    palette = Image.fromarray(LABELS.astype(np.uint8))
    palette.putpalette([9, 9, 9] * 256)
    palette.save(tmp_path / "truth/a/3-palette.png")
    save(tmp_path / "truth/a/4-colour.png", 255 * np.eye(3)[LABELS - 1])
    [sample] = datasets.labelled_folder(tmp_path)
    assert_array_equal(sample.read_segmentations(), [LABELS, LABELS + 1000, LABELS, LABELS])


def test_truth_goes_to_the_longest_matching_name(tmp_path):
    for name in ("a.jpg", "a_1.PNG", "ab.jpg"):
        save(tmp_path / "images" / name)
    for name in ("a", "a-anna", "a_2", "a_1", "a_1_2", "ab.labels", "stray"):
        save(tmp_path / f"masks/{name}.png")
    found = {s.name: [path.stem for path in s.truth_paths] for s in datasets.load(tmp_path)}
    assert found == {"a": ["a-anna", "a", "a_2"], "a_1": ["a_1", "a_1_2"], "ab": ["ab.labels"]}


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_splits_of_a_plain_folder(tmp_path, layout):
    for split in ("train", "val"):
        for kind in ("images", "truth"):
            save(tmp_path / layout.format(kind=kind, split=split) / f"{split}.png")
    assert [sample.name for sample in datasets.load(tmp_path, "val")] == ["val"]
    with pytest.raises(ValueError, match="splits train, val; choose one"):
        datasets.load(tmp_path)


@pytest.mark.parametrize(
    ("files", "split", "message"),
    [
        ([], None, "no photos in"),
        (["images/a.png"], None, "no folder of label images"),
        (["images/a.png", "truth/a.png"], "val", "has no splits"),
        (["images/a.png", "images/b.png", "truth/a.png"], None, "1 of the 2 photos: b.png"),
        (["images/a.png", "images/a.jpg", "truth/a.png"], None, "are named a"),
    ],
)
def test_a_wrong_layout_is_explained(tmp_path, files, split, message):
    for name in files:
        save(tmp_path / name)
    with pytest.raises((FileNotFoundError, ValueError), match=message):
        datasets.load(tmp_path, split)
