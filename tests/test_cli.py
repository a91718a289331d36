import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageDraw

import pyncut
from pyncut import cli
from pyncut._io import read_image, recorded_source, write_labels
from pyncut._scribble_files import read_scribbles

from helpers import QUADRANTS, assert_same_regions, photo, quad

QUAD = quad()


@pytest.fixture(autouse=True)
def _beside_quad(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(QUAD).save("quad.png")


def run(line):
    return cli.main(line.split())


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("options", ["", "--contours energy --threads 1", "--contours learned"])
def test_segment_finds_the_quadrants(options, capsys):
    assert run(f"segment quad.png -k 4 -o out {options}") == 0
    assert_same_regions(read_image("out/quad.labels.png"), QUADRANTS)
    assert read_image("out/quad.overlay.png").shape == QUAD.shape
    assert capsys.readouterr() == ("Wrote out/quad.labels.png and out/quad.overlay.png\n", "")


def test_segment_without_a_count_agrees_with_the_function():
    assert run("segment quad.png -o out") == 0
    assert_array_equal(read_image("out/quad.labels.png"), pyncut.segment(QUAD))


def test_labels_are_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(QUAD[:48]).save("à Paris.JPG", exif=exif, quality=95, subsampling=0)
    assert cli.main(["segment", "à Paris.JPG", "-k", "4", "-o", "out"]) == 0
    assert_same_regions(read_image("out/à Paris.labels.png"), np.rot90(QUADRANTS[:48], -1))


def strokes(mode, ground, inks, zoom=1):
    """Draw one stroke in each quadrant; a zoom gives them soft edges."""
    picture = Image.new(mode, (64 * zoom,) * 2, ground)
    for ink, (x, y) in zip(inks, [(6, 6), (38, 6), (6, 38), (38, 38)], strict=True):
        line = [zoom * each for each in (x, y, x + 19, y + 13)]
        ImageDraw.Draw(picture).line(line, ink, 6 * zoom if zoom > 1 else 1)
    return picture.reduce(zoom) if zoom > 1 else picture


def with_palette(ground, inks, palette):
    picture = strokes("L", ground, inks)
    picture.putpalette(palette)
    return picture


INKS = ["red", "lime", "blue", "red"]
SCRIBBLES = {
    "grey.png": (strokes("L", 0, [1, 2, 255, 1]), [1, 2, 255, 1]),
    "deep.png": (strokes("I;16", 0, [1, 2, 3, 999]), [1, 2, 3, 999]),
    "integers.tif": (strokes("I", 0, [1, 2, 3, 999]), [1, 2, 3, 999]),
    "grey-as-rgb.png": (strokes("L", 0, [4, 3, 2, 1]).convert("RGB"), [4, 3, 2, 1]),
    "soft-grey.png": (strokes("L", 0, [128, 255, 255, 128], 4), [128, 255, 255, 128]),
    "palette.png": (with_palette(0, [3, 1, 2, 3], [0, 0, 0] + 3 * [9, 200, 9]), [3, 1, 2, 3]),
    "reordered.png": (with_palette(2, [0, 1, 1, 0], [255, 0, 0, 0, 0, 255, 0, 0, 0]), [1, 2, 2, 1]),
    "black.png": (strokes("RGB", "black", INKS), [1, 2, 3, 1]),
    "soft-black.png": (strokes("RGB", "black", INKS, 4), [1, 2, 3, 1]),
    "soft-white.png": (strokes("RGB", "white", INKS, 4), [1, 2, 3, 1]),
    "opaque.png": (strokes("RGBA", "black", INKS), [1, 2, 3, 1]),
    "clear.png": (strokes("RGBA", (9, 9, 9, 0), ["black", "white"] * 2), [1, 2, 1, 2]),
    "soft-clear.png": (strokes("RGBA", (0, 0, 0, 0), INKS, 4), [1, 2, 3, 1]),
    "quantized.png": (strokes("RGBA", (0, 0, 0, 0), INKS, 4).quantize(), [1, 2, 3, 1]),
    "lossy.jpg": (strokes("RGB", "black", INKS, 4), [1, 2, 3, 1]),
    "soft-lossy.webp": (strokes("RGBA", (0, 0, 0, 0), INKS, 4), [1, 2, 3, 1]),
    "lossy.webp": (strokes("RGBA", (0, 0, 0, 0), ["red", "blue"] * 2), [1, 2, 1, 2]),
    "off-white.png": (strokes("RGB", (250, 250, 250), INKS), [1, 2, 3, 1]),
    "pencil.png": (strokes("RGB", "white", ["black", "grey"] * 2), [1, 2, 1, 2]),
    "soft-pencil.png": (strokes("L", 255, [0, 128] * 2, 4), [1, 2, 1, 2]),
    "marker.png": (strokes("RGBA", (0, 0, 0, 0), ["red", (0, 0, 255, 99)] * 2, 4), [1, 2, 1, 2]),
}


@pytest.mark.parametrize("name", SCRIBBLES)
def test_scribbles_as_people_save_them(name):
    picture, values = SCRIBBLES[name]
    picture.save(name)
    assert run(f"segment quad.png --seeds {name} -o out") == 0
    assert_array_equal(read_image("out/quad.labels.png"), np.array(values)[QUADRANTS])


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (photo(8), "strokes alone"),
        (photo(8)[..., 1], "strokes alone"),
        (np.array(strokes("RGB", "grey", INKS)), "strokes alone"),
        (np.array(strokes("RGB", "tan", ["black", "red"] * 2)), "strokes alone"),
        (0 * QUAD, "no scribbles"),
        (np.eye(9, dtype=np.uint8), "(9, 9)"),
    ],
)
def test_unusable_scribbles_are_named(pixels, words, capsys):
    Image.fromarray(pixels).save("seeds.png")
    assert run("segment quad.png --seeds seeds.png -o out") == 1
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("quality", [60, 75, 95])
@pytest.mark.parametrize(
    ("mode", "ground", "inks"), [("RGB", "white", INKS[:3]), ("L", 0, [255, 128])]
)
def test_jpeg_makes_up_no_labels(mode, ground, inks, quality):
    picture = Image.new(mode, (200, 150), ground)
    for row, ink in zip((20, 60, 100), inks, strict=False):
        ImageDraw.Draw(picture).line([20, row, 180, row + 15], ink, 7)
    picture.save("seeds.jpg", quality=quality)
    seeds = read_scribbles(Path("seeds.jpg"))
    values = [1, 2, 3] if mode == "RGB" else inks
    assert seeds[[27, 67, 107][: len(inks)], 100].tolist() == values
    assert set(np.unique(seeds)) == {0, *values}


def test_thin_labels_side_by_side_are_no_soft_edge():
    seeds = np.pad(np.tile(np.arange(1, 7, dtype=np.uint8), (20, 1)), 20)
    Image.fromarray(seeds).save("seeds.png")
    assert_array_equal(read_scribbles(Path("seeds.png")), seeds)


def test_a_dot_counts_and_a_stroke_that_is_left_out_is_told():
    picture = strokes("RGB", "white", ["red"] * 4, 4)
    ImageDraw.Draw(picture).rectangle([2, 26, 5, 29], "blue")
    ImageDraw.Draw(picture).line([2, 60, 60, 60], "lime")
    picture.save("seeds.png")
    with pytest.warns(UserWarning, match="4 pixels wide"):
        seeds = read_scribbles(Path("seeds.png"))
    assert seeds[27, 3] == seeds.max() == 2


def test_an_earlier_result_that_holds_the_seeds_is_kept(capsys):
    assert run("segment quad.png -k 4 -o out") == 0
    source = recorded_source(Path("out/quad.labels.png"))
    write_labels("out/quad.labels.png", seeds := np.array(SCRIBBLES["grey.png"][0]), source)
    assert run("segment quad.png --seeds out/quad.labels.png -o out") == 1
    assert "replace the seeds" in capsys.readouterr().err
    assert_array_equal(read_image("out/quad.labels.png"), seeds)


def test_demo():
    assert run("segment --demo -k 8 -o out") == 0
    assert_array_equal(np.unique(read_image("out/demo.labels.png")), np.arange(1, 9))
    assert Path("out/demo.overlay.png").exists()


def test_another_count_replaces_our_labels_but_not_an_annotation():
    Path("out").mkdir()
    Image.fromarray(QUADRANTS.astype(np.uint8)).save("out/quad.labels.png")
    assert run("segment quad.png -k 4 -o out") == run("segment quad.png -k 2 -o out") == 0
    assert_array_equal(read_image("out/quad.labels.png"), QUADRANTS)
    assert read_image("out/quad.png.labels.png").max() == 2
    assert len(list(Path("out").iterdir())) == 3


def test_contours_replaces_its_own_results():
    assert run("contours quad.png -o out") == run("contours quad.png -o out --method energy") == 0
    assert len(list(Path("out").iterdir())) == 2


def test_an_unreadable_file_is_skipped(capsys):
    Path("broken.jpg").write_text("no image")
    assert run("segment . -k 4 -o out") == 1
    assert Path("out/quad.labels.png").exists()
    (line,) = capsys.readouterr().err.splitlines()
    assert "broken.jpg" in line


@pytest.mark.parametrize("method", ["learned", "energy"])
def test_contours_writes_the_map_and_the_hierarchy(method):
    assert run(f"contours quad.png -o out --method {method}") == 0
    contours = read_image("out/quad.contours.png") / 65535
    hierarchy = read_image("out/quad.hierarchy.png") / 65535
    assert_allclose(contours, pyncut.detect_contours(QUAD, method=method), atol=1e-5)
    assert_allclose(hierarchy, pyncut.segment_hierarchy(QUAD, contours=method).contours, atol=1e-5)
    for strengths in (contours, hierarchy):
        assert strengths[8:24, 30:34].max(axis=1).min() > 2 * strengths[8:24, 8:24].max()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "COMMAND"),
        ("sgement", 2, "invalid choice"),
        ("segment quad.png", 2, "-o"),
        ("segment quad.png -o out -k 0", 2, "-k"),
        ("segment quad.png -o out --threads two", 2, "--threads"),
        ("contours quad.png -o out --method best", 2, "energy"),
        ("segment quad.png -o out -k 2 --seeds a.png", 2, "not allowed"),
        ("segment quad.png -o out --seeds nothing.png", 1, "nothing.png"),
        ("segment -o out", 1, "--demo"),
        ("segment nothing.png -o out", 1, "nothing.png"),
        ("segment quad.png -o quad.png", 1, "folder"),
        ("segment quad.png -o out -k 5000", 1, "5000"),
        ("segment quad.png -o out --model nothing.npz", 1, "nothing.npz"),
        ("contours quad.png -o out --model quad.png", 1, "quad.png"),
        ("contours quad.png -o out --method energy --model a.npz", 1, "--model"),
    ],
)
def test_an_error_is_one_line(line, status, words, capsys):
    assert run(line) == status
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("pyncut: error: ")
    assert words in message


def test_ctrl_c_is_quiet(monkeypatch, capsys):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(pyncut, "segment", interrupted)
    assert run("segment quad.png -o out") == 130
    assert capsys.readouterr() == ("", "")


@pytest.mark.filterwarnings("default")
def test_a_warning_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(cli.segment, "run", lambda _: warnings.warn("rough", stacklevel=1) or 0)
    assert run("segment quad.png -o out") == 0
    assert capsys.readouterr().err == "pyncut: warning: rough\n"


def test_version_and_help(capsys):
    assert run("--version") == 0
    assert capsys.readouterr().out == f"pyncut {version('pyncut')}\n"
    assert run("segment --help") == run("contours --help") == 0


def test_as_a_module():
    Path("cut.tif").write_bytes(b"II*\0\xff\xff\0\0")
    result = python("-m", "pyncut", "segment", "cut.tif", "-o", "out")
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "cut.tif" in line


def test_start_up_imports_nothing_heavy():
    loaded = python("-c", "import sys, pyncut.cli; print(*sys.modules)").stdout.split()
    assert "pyncut.cli" in loaded
    assert {"imagecodecs", "matplotlib", "skimage", "tifffile", "torch", "tqdm"}.isdisjoint(loaded)


def test_pillows_limit_binds_the_library_but_not_the_command(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    with pytest.raises(ValueError, match="MAX_IMAGE_PIXELS"):
        read_image("quad.png")
    assert run("segment quad.png -k 4 -o out") == 0
