import copy
import doctest
import importlib
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from pyncut import Masks
from pyncut._sheet import contact_sheet

from helpers import disc

FORMAT_1 = Path(__file__).parent / "data" / "masks-format-1.npz"


def noise(n, shape, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((n, *shape)) < rng.choice([0, 0.03, 0.5, 0.97, 1], (n, 1, 1))


def discs(n, shape=(40, 70), seed=0):
    places = np.random.default_rng(seed).random((n, 3))
    return np.array([disc(shape, place[:2] * shape, 30 * place[2]) for place in places])


def packed(chosen):
    padded = np.pad(chosen, ((0, 0), (0, -chosen.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def plain_box(mask):
    rows, cols = np.nonzero(mask)
    return [cols.min(), rows.min(), cols.max() + 1, rows.max() + 1] if mask.any() else [0] * 4


def plain_iou(first, second, void=False):
    ours, theirs = (
        (each & ~np.bool_(void)).reshape(len(each), -1) * 1.0 for each in (first, second)
    )
    shared = ours @ theirs.T
    return shared / np.maximum(ours.sum(axis=1)[:, None] + theirs.sum(axis=1) - shared, 1)


def assert_holds(masks, stack):
    assert (len(masks), *masks.shape) == stack.shape
    assert_array_equal(np.asarray(masks), stack, strict=True)
    assert_array_equal(masks.areas, stack.sum(axis=(1, 2)))
    assert masks.boxes_xyxy.tolist() == [plain_box(mask) for mask in stack]


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (8, 8), (13, 131)])
@pytest.mark.parametrize("count", [0, 1, 64, 130])
def test_a_stack_comes_back_with_its_areas_and_boxes(shape, count):
    stack = noise(count, shape)
    assert_holds(Masks(stack), stack)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        Masks,
        np.asfortranarray,
        lambda stack: stack.tolist(),
        lambda stack: stack * 1.0,
        lambda stack: (stack * 255).astype(">u2"),
        lambda stack: np.repeat(stack, 2, axis=2)[..., ::2],
        lambda stack: (stack * np.arange(1, 71, dtype=np.uint8)).view(bool),
    ],
)
def test_any_form_of_the_stack_will_do(convert):
    assert_holds(Masks(convert(discs(5))), discs(5))


def test_the_regions_are_the_classes_that_no_mask_separates():
    stack = discs(9)
    n_classes = len(np.unique(stack.reshape(9, -1), axis=1).T)
    assert Masks(stack)._parts.regions.max() + 1 == n_classes


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.int64, ">i4"])
@pytest.mark.parametrize("n_regions", [1, 64, 200, 1200])
def test_unions_of_regions(dtype, n_regions):
    regions = (np.arange(1200) * n_regions // 1200).reshape(30, 40).astype(dtype)
    chosen = noise(70, (n_regions, 1))[..., 0]
    members, scores = packed(chosen), np.arange(70.0)
    masks, stack = Masks.from_regions(regions, members, scores), chosen[:, regions]
    members[:], regions[:], scores[:] = 0, 0, 0
    assert_holds(masks, stack)
    assert_array_equal(masks.scores, np.arange(70))
    assert_array_equal(masks.iou(masks), plain_iou(stack, stack))


@pytest.mark.parametrize("unit", [1, -3, 2**40])
def test_a_label_image_gives_a_mask_for_each_value(unit):
    labels = np.random.default_rng(0).integers(150, size=(20, 30)) * unit
    stack = np.unique(labels)[:, None, None] == labels
    assert_holds(Masks.from_labels(labels, background=None), stack)
    assert_holds(Masks.from_labels(labels), stack[np.unique(labels) != 0])
    assert len(Masks.from_labels(0 * labels)) == 0


@pytest.mark.parametrize("make", [noise, discs])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (3, 150), (150, 17), (130, 130)])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_iou_is_exact(make, n, m, n_threads):
    first, second, void = make(n, (40, 70), 1), make(m, (40, 70), 2), discs(1, seed=3)[0]
    masks = Masks(first)
    assert_array_equal(masks.iou(Masks(second), n_threads=n_threads), plain_iou(first, second))
    assert_array_equal(masks.iou(second, void, n_threads=n_threads), plain_iou(first, second, void))
    assert_array_equal(masks.areas_outside(void), (first & ~void).sum(axis=(1, 2)))
    assert not masks.iou(second[0], np.ones_like(void)).any()


def test_iou_of_more_ranges_than_are_held_at_once():
    members = np.random.default_rng(0).integers(2**64, size=(300, 1024), dtype=np.uint64)
    masks = Masks.from_regions(np.arange(2**16).reshape(256, 256), members)
    shared = np.bitwise_count(members & members[7]).sum(axis=1)
    either = np.bitwise_count(members | members[7]).sum(axis=1)
    assert_array_equal(masks.iou(masks[7])[:, 0], shared / either)


@pytest.mark.parametrize(
    "index", [slice(2), slice(None, None, -2), slice(0), [4, -1, 4], [], np.arange(6) % 2 == 0]
)
def test_slices_and_index_arrays_keep_the_scores(index):
    stack, scores = discs(6), np.arange(6) / 7
    part = Masks(stack, scores)[index]
    assert_holds(part, stack[index])
    assert_array_equal(part.scores, scores[index])


def test_single_masks_are_fresh_arrays():
    masks = Masks(discs(3))
    masks[np.int64(2)][:] = False
    assert_array_equal(masks[-1], discs(3)[2])
    with pytest.raises(IndexError):
        masks[3]
    with pytest.raises(TypeError, match="takes an integer"):
        masks[0, 1]


def test_no_masks(tmp_path):
    none, some = Masks([], shape=(40, 70)), Masks(discs(2))
    none.save(tmp_path / "none.npz")
    assert repr(Masks.load(tmp_path / "none.npz")) == "Masks(0 masks, shape (40, 70))"
    assert (none.iou(some).shape, some.iou([]).shape) == ((0, 2), (2, 0))
    assert none.boxes_xyxy.shape == (0, 4)
    assert none.to_coco() == list(none) == []
    assert Image.open(io.BytesIO(none._repr_png_())).format == "PNG"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda masks: pickle.loads(pickle.dumps(masks))])
def test_copies_are_equal_and_frozen(clone):
    masks = clone(Masks(discs(4), [4, 3, 2, 1]))
    assert_holds(masks, discs(4))
    for name in ("scores", "areas", "boxes_xyxy"):
        assert not getattr(masks, name).flags.writeable
        with pytest.raises(AttributeError):
            setattr(masks, name, None)


def test_resizing_takes_the_nearest_pixel():
    masks = Masks(discs(4))
    assert_holds(masks.resized((80, 14)), discs(4).repeat(2, axis=1)[..., 2::5])


def test_many_masks_of_a_large_photo_are_small():
    cells = np.arange(1200, dtype=np.int32).reshape(30, 40)
    chosen = noise(2000, (1200, 1))[..., 0]
    masks = Masks.from_regions(cells.repeat(100, axis=0).repeat(100, axis=1), packed(chosen))
    assert len(pickle.dumps(masks)) < 2e6
    assert_array_equal(masks.areas, 10_000 * chosen.sum(axis=1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Masks([]), "pass shape="),
        (lambda: Masks("a.npz"), "must be boolean arrays"),
        (lambda: Masks([np.eye(3), np.eye(4)]), r"mask 1 must have shape \(3, 3\)"),
        (lambda: Masks(np.arange(6).reshape(2, 3)), "from_labels"),
        (lambda: Masks(np.full((2, 3), np.nan)), "must be boolean"),
        (lambda: Masks(discs(2), [1]), r"scores must have shape \(2,\)"),
        (lambda: Masks(discs(1), [np.nan]), "finite"),
        (lambda: Masks(np.broadcast_to(True, (10**6, 10**6))), "1,000,000 x 1,000,000"),
        (lambda: Masks.from_labels(np.eye(3)), "must be integers"),
        (lambda: Masks.from_regions([[64]], packed(np.eye(1) > 0)), "must have a bit"),
        (lambda: Masks.from_regions([[-1]], packed(np.eye(1) > 0)), "from 0"),
        (lambda: Masks.from_regions([[2**32]], packed(np.eye(1) > 0)), "from 0"),
        (lambda: Masks.from_regions([[0]], [[True]]), "uint64"),
        (lambda: Masks(discs(1)).iou(Masks(np.eye(3))), "cannot compare"),
        (lambda: Masks(discs(1)).iou(discs(1), np.eye(3)), "void must have shape"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_what_cannot_fit_is_refused(monkeypatch):
    masks = Masks(noise(200, (40, 70)))
    stack = np.asarray(masks)
    monkeypatch.setattr("pyncut._runtime._memory_limit", lambda: 10_000)
    for job in (lambda: Masks(stack), lambda: masks.iou(masks), lambda: np.asarray(masks)):
        with pytest.raises(MemoryError, match="needs about"):
            job()


def test_saving_and_loading(tmp_path):
    Masks(discs(70), np.arange(70) / 3).save(tmp_path / "plain name")
    assert [path.name for path in tmp_path.iterdir()] == ["plain name"]
    masks = Masks.load(str(tmp_path / "plain name"))
    assert_holds(masks, discs(70))
    assert_array_equal(masks.scores, np.arange(70) / 3)


def test_a_file_of_format_1_still_opens():
    stack = np.zeros((3, 4, 6), bool)
    stack[0, 1:3, 2:5] = stack[1, :, 4:] = True
    masks = Masks.load(FORMAT_1)
    assert_holds(masks, stack)
    assert masks.scores.tolist() == [0.75, 0.5, -1]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("format", 2, "format 2; upgrade"),
        ("format", None, "no array named format"),
        ("scores", None, "no array named scores"),
        ("shape", [10**6, 10**6], "at most 2"),
        ("shape", [40_000, 40_000], "do not make up"),
        ("shape", [-4, -6], "at least 1"),
        ("run_lengths", np.int32([25, -1]), "do not make up"),
        ("run_lengths", np.int32([24]), "one region"),
        ("members", np.zeros((3, 0), np.uint64), "must have a bit"),
        ("members", np.zeros((3, 1)), "must be 2-D uint64"),
        ("scores", np.ones(2), "scores must have shape"),
        ("scores", np.full(3, np.inf), "finite"),
        ("scores", np.array([print] * 3), "must be 1-D float64"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, name, value, message):
    with np.load(FORMAT_1) as archive:
        arrays = dict(archive) | {name: value}
    np.savez(
        tmp_path / "bad.npz", **{key: each for key, each in arrays.items() if each is not None}
    )
    with pytest.raises(ValueError, match=f"bad.npz is not a usable file of masks: .*{message}"):
        Masks.load(tmp_path / "bad.npz")


def test_an_array_that_only_claims_to_be_huge(tmp_path):
    with zipfile.ZipFile(FORMAT_1) as good, zipfile.ZipFile(tmp_path / "bad.npz", "w") as bad:
        for name in good.namelist():
            bad.writestr(
                name, good.read(name).replace(b"(3, 1), }" + b" " * 12, b"(3, 1000000000000), }")
            )
    with pytest.raises(ValueError, match="not a usable file"):
        Masks.load(tmp_path / "bad.npz")


def test_no_damage_gives_other_masks(tmp_path):
    good, path = FORMAT_1.read_bytes(), tmp_path / "bad.npz"
    expected, n_refused = pickle.dumps(Masks.load(FORMAT_1)), 0
    for at in range(0, len(good), 3):
        for content in (good[:at], good[:at] + bytes([good[at] ^ 0x11]) + good[at + 1 :]):
            path.write_bytes(content)
            try:
                assert pickle.dumps(Masks.load(path)) == expected
            except ValueError:
                n_refused += 1
    assert n_refused > len(good) / 2


def test_the_sheet_lights_each_mask_in_its_own_tile():
    stack = np.array([disc((240, 240), (120, col), 30) for col in (50, 120, 190)])
    image = np.full((240, 240, 3), (200, 60, 60), np.uint8)
    sheet = contact_sheet(image, Masks(stack), n_columns=2)
    for (top, left), mask in zip([(0, 0), (0, 244), (262, 0)], stack, strict=True):
        tile = sheet[top : top + 240, left : left + 240]
        assert_array_equal((tile == image).all(axis=2), mask)
    assert sheet[240:262].min() < 100  # The captions.
    assert contact_sheet(image, Masks(stack), n_masks=1).shape == (262, 240, 3)
    with pytest.raises(ValueError, match="masks' shape"):
        contact_sheet(image[1:], Masks(stack))


@pytest.mark.parametrize("name", ["masks.collection", "masks.coco", "metrics._proposals"])
def test_the_examples_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"pyncut.{name}"))
    assert (failed, attempted > 0) == (0, True)
