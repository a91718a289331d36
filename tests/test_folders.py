import io
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pyncut._folders import run_on_images
from pyncut._io import read_image, write_png


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    """Write images whose value is their place in `names`."""
    for value, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((8, 8), value, np.uint8)).save(name, "PNG")


def copy(image, paths, source, file):
    write_png(paths[0], image, source)


def run(*inputs, output="out", process=copy, demo=False):
    return run_on_images(list(map(Path, inputs)), Path(output), [".copy.png"], process, demo=demo)


def results(folder="out"):
    files = Path(folder).glob("*.copy.png")
    return {file.name.removesuffix(".copy.png"): read_image(file).flat[0] for file in files}


def test_a_folder_gives_its_visible_images(capsys):
    make("in/a.JPG", "in/été 1.v2.png", "in/.hidden.png", "in/notes.txt", "in/sub.png/b.png", "c")
    assert run("in", "c", output="new/out") == 0
    assert results("new/out") == {"a": 0, "été 1.v2": 1, "c": 5}
    assert capsys.readouterr() == ("Wrote new/out/*.copy.png (3 of 3)\n", "")


@pytest.mark.parametrize(
    "names",
    [
        {"a.jpg": "a.jpg", "a.png": "a.png", "b.png": "b"},
        {"x/a.png": "x-a.png", "y/A.png": "y-A.png"},
        {"1/x/a.png": "a.png-1", "2/x/a.png": "a.png-2"},
    ],
)
def test_inputs_with_one_stem_keep_their_own_results(names):
    make(*names)
    assert run(*names) == 0
    assert results() == {name: value for value, name in enumerate(names.values())}


def test_a_longer_name_does_not_take_the_result_of_another_input():
    make("in/a.jpg", "in/a.png", "in/a.jpg.png")
    assert run("in") == 0
    assert results() == {"in-a.jpg": 0, "a.png": 1, "a.jpg": 2}


def test_a_file_named_twice_is_done_once():
    make("in/a.png")
    assert run("in", "in/a.png", "in/../in/a.png") == 0
    assert results() == {"a": 0}


def test_an_input_is_never_overwritten():
    make("a.png", "a.copy.png")
    assert run(".", output=".") == 0
    assert results(".") == {"a": 1, "a.png": 0, "a.copy": 1}


def test_an_input_behind_a_link_is_never_overwritten():
    make("a.png", "out/a.copy.png")
    Path("link.png").symlink_to("out/a.copy.png")
    assert run("a.png", "link.png") == 0
    assert results() == {"a": 1, "a.png": 0, "link": 1}


def test_a_rerun_does_not_read_its_own_results():
    make("a.png", "b.png")
    for inputs in (["."], ["."], ["a.png", "a.copy.png", "b.png", "b.copy.png"]):
        assert run(*inputs, output=".") == 0
        assert results(".") == {"a": 0, "b": 1}


def test_a_later_run_keeps_the_results_of_other_inputs(capsys):
    folders = ["a", "b", "c", "1/c"]
    make(*(f"{folder}/x.png" for folder in folders))
    for inputs in [*([folder] for folder in folders * 2), folders]:
        assert run(*inputs) == 0
    assert results() == {"x": 0, "x.png": 1, "c-x.png": 2, "x.png-1": 3}
    assert capsys.readouterr().err.startswith(
        "pyncut: warning: b/x.png: out/x.copy.png is not its result and is kept; using x.png.*\n"
    )


def test_a_file_that_someone_else_wrote_is_kept():
    make("x.png", "out/x.copy.png", "out/demo.copy.png")
    for _ in range(2):
        assert run("x.png", demo=True) == 0
    assert results() == {"x": 1, "x.png": 0, "demo": 2, "demo-1": 21}


def test_an_edited_or_moved_input_replaces_its_own_results(capsys):
    make("old/in/x.png")
    assert run("old/in", output="old/out") == 0
    Path("old").rename("new")
    make("other.png", "new/in/x.png")
    assert run(Path("new/in/x.png").resolve(), output="new/out") == 0
    assert results("new/out") == {"x": 1}
    assert capsys.readouterr().err == ""


def test_results_do_not_tell_where_the_input_lies():
    make("private/x.png")
    assert run(Path("private").resolve()) == 0
    assert b"private" not in Path("out/x.copy.png").read_bytes()


def test_failures_are_named_and_skipped(capsys):
    def process(image, paths, source, file):
        if image.any():
            raise RuntimeError("two\nlines")
        copy(image, paths, source, file)

    make("in/z.png", "in/fails.png")
    Path("in/broken.png").write_text("no image")
    assert run("missing.png", "in", process=process) == 1
    assert results() == {"z": 0}
    missing, broken, fails = capsys.readouterr().err.splitlines()
    assert missing == "pyncut: error: missing.png: no such file or folder"
    assert broken.count("in/broken.png") == 1
    assert fails == "pyncut: error: in/fails.png: two lines"


@pytest.mark.filterwarnings("default")
def test_warnings_name_each_file(capsys):
    make("a.png", "b.png")
    assert run(".", process=lambda *_: warnings.warn("rough", stacklevel=1)) == 0
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["pyncut: warning: a.png: rough", "pyncut: warning: b.png: rough"]


def test_nothing_to_do_makes_no_folder(capsys):
    Path("empty").mkdir()
    assert run("empty") == 1
    assert "empty: no images" in capsys.readouterr().err
    with pytest.raises(ValueError, match="--demo"):
        run()
    assert not Path("out").exists()


def test_output_must_be_a_folder():
    make("a.png")
    with pytest.raises(NotADirectoryError, match="-o must name a folder"):
        run("a.png", output="a.png")


def test_demo_stands_in_for_a_file():
    make("demo.png")
    assert run("demo.png", demo=True) == 0
    assert set(results()) == {"demo", "demo.png"}
    assert read_image("out/demo.copy.png").shape == (400, 600, 3)


def test_a_terminal_shows_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    make("a.png", "b.png")
    monkeypatch.setattr(sys, "stderr", Terminal())
    run(".")
    assert "0/2" in sys.stderr.getvalue()
