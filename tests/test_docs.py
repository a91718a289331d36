import doctest
import importlib
import inspect
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import pyncut

FUNCTIONS = [name for name in pyncut.__all__ if inspect.isfunction(getattr(pyncut, name))]
FUNCTIONS.remove("read_image")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_in_the_docstring_runs(name):
    module = importlib.import_module(getattr(pyncut, name).__module__)
    failed, attempted = doctest.testmod(module, extraglobs={"np": np})
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize(
    "script", sorted(Path(__file__).parents[1].glob("examples/*.py")), ids=lambda path: path.stem
)
def test_the_example_script_draws_its_picture(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "out.png")])
    runpy.run_path(script, run_name="__main__")
    assert pyncut.read_image(tmp_path / "out.png").std() > 10
