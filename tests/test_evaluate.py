import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import pyncut
from pyncut import metrics
from pyncut._io import write_labels, write_map
from pyncut._labels import label_boundaries
from pyncut.cli import main

TRUTH = np.repeat([[1] * 12 + [2] * 20], 24, axis=0)
OUTLINE = label_boundaries(TRUTH) * 0.6


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Run the command in a folder with three labelled photos and an empty results/."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    for kind, pixels in (("images", TRUTH * 100), ("truth", TRUTH)):
        (tmp_path / "data" / kind / "test").mkdir(parents=True)
        for name in "abc":
            Image.fromarray(pixels.astype(np.uint8)).save(f"data/{kind}/test/{name}.png")

    def run(options, status=0):
        assert main(["evaluate", "data", *options.split()]) == status
        out, err = capsys.readouterr()
        return " ".join((err if status else out).split())

    return run


def write_ucm2(path):
    ucm2 = np.zeros((49, 65))
    ucm2[:, 24] = 0.6
    savemat(path, {"ucm2": ucm2})


def write_segs(path):
    segs = np.empty((1, 2), object)
    segs[0] = [TRUTH * 1.0, np.ones(TRUTH.shape)]
    savemat(path, {"segs": segs})


@pytest.mark.parametrize(
    ("ending", "write", "has_regions"),
    [
        (".mat", write_ucm2, True),
        (".mat", write_segs, True),
        (".labels.png", lambda path: write_labels(path, TRUTH), True),
        (".hierarchy.png", lambda path: write_map(path, OUTLINE), True),
        (".contours.png", lambda path: write_map(path, OUTLINE), False),
        (".png", lambda path: Image.fromarray(np.uint8(OUTLINE * 255)).save(path), False),
    ],
)
def test_perfect_results_of_each_kind(evaluate, monkeypatch, ending, write, has_regions):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for name in "abc":
        write(f"results/{name}{ending}")
    out = evaluate("--results results -o out")
    assert f"*{ending} on data, test: 3 of 3 photos" in out
    assert "Boundary F 1.0000 1.0000" in out
    assert ("Covering 1.0000 1.0000" in out) == ("VI 0.0000 0.0000" in out) == has_regions
    with Image.open("out/precision_recall.png") as chart:
        assert chart.mode == "RGB"


def test_a_detector_that_finds_nothing_scores_zero(evaluate):
    for name in "abc":
        write_map(f"results/{name}.contours.png", 0 * OUTLINE)
    assert "Boundary F 0.0000 0.0000" in evaluate("--results results -o out")


def test_missing_results_are_reported(evaluate):
    write_labels("results/c.labels.png", TRUTH)
    assert "1 of 3 photos Partial: 2 photos have no such result" in evaluate("--results results")
    assert "Partial" not in evaluate("--results results --last 1")
    assert "no result for any of the 2 photos" in evaluate("--results results --first 2", 1)


def test_the_number_of_segmentations_is_told(evaluate):
    for name in "abc":
        write_labels(f"results/{name}.labels.png", TRUTH)
    assert "Truth: 1 segmentation per photo ODS" in evaluate("--results results")
    write_labels("data/truth/test/b_overlay.png", TRUTH)
    told = "Truth: 1 to 2 segmentations per photo; for b: b.png, b_overlay.png"
    assert told in evaluate("--results results")


def test_plain_pngs_are_said_to_be_read_as_maps(evaluate):
    write_labels("results/a.png", TRUTH * 100)
    assert "label images, these scores mean nothing" in evaluate("--results results")


def test_a_count_beyond_the_hierarchy_gives_its_finest_regions(evaluate):
    hierarchy = pyncut.segment_hierarchy(pyncut.read_image("data/images/test/a.png"))
    covering = metrics.covering(hierarchy.cut(hierarchy.n_regions), TRUTH)
    assert f"Covering {covering:.4f}" in evaluate("-k 5000 --first 1")


def test_someone_elses_chart_is_kept(evaluate):
    Path("precision_recall.png").write_text("theirs")
    assert "choose another -o" in evaluate("", 1)
    assert Path("precision_recall.png").read_text() == "theirs"


def test_tolerance_is_in_pixels(evaluate):
    write_labels("results/a.labels.png", TRUTH[:, np.r_[0, 0, :30]])
    assert "Boundary F 0.0000" in evaluate("--results results")
    assert "Boundary F 1.0000" in evaluate("--results results --tolerance 2")


def test_counts_of_segments_act_as_levels(evaluate, monkeypatch):
    def segment(image, n_segments, **_):
        return TRUTH if n_segments == 7 else np.ones_like(TRUTH)

    monkeypatch.setattr(pyncut, "segment", segment, raising=False)
    assert "Covering 1.0000 1.0000 7 " in evaluate("--method segment -k 9 7 3")


def test_the_hierarchy_is_the_default(evaluate, monkeypatch):
    hierarchy = metrics.ClosedContours(OUTLINE)
    monkeypatch.setattr(pyncut, "segment_hierarchy", lambda *_, **__: hierarchy, raising=False)
    assert evaluate("").startswith("hierarchy on data, test: 3 of 3 photos")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--results results", "photo a: the prediction has shape (32, 24)"),
        ("--results absent", "absent: No such file"),
        ("--results results -k 3", "belong to --method"),
        ("--method energy -k 3", "gives no segments"),
        ("--split val", "has the splits test"),
    ],
)
def test_mistakes_are_named(evaluate, options, message):
    write_labels("results/a.labels.png", TRUTH.T)
    assert message in evaluate(options, 1)


def test_the_curve_as_a_figure():
    figure = pytest.importorskip("matplotlib.figure")
    from pyncut import plot

    scores = metrics.boundary_scores(OUTLINE, TRUTH)
    ax = plot.precision_recall({"ours": scores}, figure.Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["ours (F = 1.000)"]
