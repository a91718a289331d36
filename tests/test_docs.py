import doctest
import importlib

import numpy as np
import pytest

import pyncut

FUNCTIONS = [
    "detect_contours",
    "intervening_contour_affinity",
    "normalized_cut",
    "segment",
    "segment_hierarchy",
    "spectral_embedding",
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_in_the_docstring_runs(name):
    module = importlib.import_module(getattr(pyncut, name).__module__)
    failed, attempted = doctest.testmod(module, extraglobs={"np": np})
    assert attempted > 0
    assert failed == 0
