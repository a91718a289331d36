"""Builds the C++ core. Everything else about the package is in pyproject.toml."""

import os
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

FLAGS = ["-O3", "-fno-wrapv", "-fno-math-errno", "-ffp-contract=fast", "-pthread"]
EXTRA_FLAGS = os.environ.get("PYNCUT_CXXFLAGS", "").split()  # CI adds -Werror and sanitizers.

ParallelCompile("PYNCUT_BUILD_JOBS").install()

setup(
    ext_modules=[
        Pybind11Extension(
            "pyncut._core",
            sorted(map(str, Path("csrc").rglob("*.cpp"))),
            depends=sorted(map(str, Path("csrc").rglob("*.hpp"))),
            include_dirs=["csrc"],
            cxx_std=20,
            extra_compile_args=FLAGS + EXTRA_FLAGS,
            extra_link_args=["-pthread", *EXTRA_FLAGS],
        )
    ]
)
