"""Life inside other programs: threads, forks, signals and limits."""

import hashlib
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl

import pyncut
from pyncut import _runtime

from helpers import grid, photo


def fingerprint(n_threads):
    options = {"n_threads": n_threads}
    contours = pyncut.detect_contours(photo(), **options)
    graph = pyncut.intervening_contour_affinity(contours, **options)
    partition = pyncut.normalized_cut(graph, 5, **options)
    results = [
        contours,
        partition.embedding.vectors,
        partition.labels,
        pyncut.spectral_embedding(grid(40, 50), 30, solver="lanczos", **options).vectors,
        pyncut.segment(photo(), **options),
        pyncut.segment_hierarchy(photo(), **options).contours,
    ]
    return hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest()


def run(script, **environment):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=Path(__file__).parent,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout.strip()


def test_the_same_bits_at_any_thread_count_side_by_side_and_in_a_new_process():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    expected = fingerprint(1)
    assert fingerprint(2) == fingerprint(4) == expected
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(fingerprint, [2, 2, 3])) == {expected}
    script = "from test_hosting import fingerprint; print(fingerprint(None))"
    assert run(script, OMP_NUM_THREADS="1") == expected
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_a_forked_child_solves_again():
    script = """
        import os
        from test_hosting import fingerprint

        expected = fingerprint(2)
        if os.fork() == 0:
            os._exit(fingerprint(2) != expected)
        print(os.wait()[1])
    """
    assert run(script) == "0"


def test_ctrl_c_stops_a_solve_while_another_thread_runs():
    # The solve would take hours, and the signal comes only if the other thread gets its turns.
    script = """
        import os, signal, threading, time
        import pyncut
        from helpers import path

        def interrupt():
            solving.wait()
            for _ in range(20):
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        solving = threading.Event()
        threading.Thread(target=interrupt).start()
        try:
            pyncut.spectral_embedding(
                path(500_000), 4, solver="lanczos", max_products=10**9,
                progress=lambda _: solving.set(),
            )
        except KeyboardInterrupt:
            print(pyncut.normalized_cut(path(4), 2).labels)
    """
    assert run(script) == "[0 0 1 1]"


@pytest.mark.parametrize("call", [pyncut.min_cut, pyncut.parametric_min_cut])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_minimum_cut_is_cancelled_in_the_middle(call, n_threads):
    # A flow right across a large random grid takes many times the interval between polls.
    rng = np.random.default_rng(0)
    graph = pyncut.grid_graph(rng.random((1499, 1500)), rng.random((1500, 1499)))
    left = np.zeros((1500, 1500))
    left[:, 0] = np.inf
    shares = []

    def cancel(share):
        shares.append(share)
        if len(shares) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(graph, left, left[:, ::-1], n_threads=n_threads, progress=cancel)
    assert len(shares) == 4
    assert shares[-1] < 1
    assert pyncut.min_cut([[0, 1], [1, 0]], [5, 0], [0, 5], n_threads=n_threads).value == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: pyncut.segment(photo(), 4, **options),
        lambda **options: pyncut.segment_hierarchy(photo(), **options),
        lambda **options: pyncut.detect_contours(photo(), **options),
        lambda **options: pyncut.intervening_contour_affinity(np.eye(9), **options),
        lambda **options: pyncut.normalized_cut(grid(50, 50), 3, **options),
        lambda **options: pyncut.propose_objects(photo(), **options),
        lambda **options: pyncut.min_cut(grid(9, 9), np.arange(81), 40, **options),
        lambda **options: pyncut.parametric_min_cut(grid(9, 9), np.arange(81), 40, **options),
    ],
)
def test_progress_rises_to_one_and_cancels_by_raising(call):
    shares = []
    call(progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] <= shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        call(progress=lambda share: share / 0)


@pytest.fixture
def eight_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(_runtime, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(_runtime, "_OWN_CGROUPS", tmp_path / "own")
    _runtime._cpu_quota.cache_clear()
    yield
    _runtime._cpu_quota.cache_clear()


def n_threads():
    return _runtime.make_context(None, None).n_threads


@pytest.mark.usefixtures("eight_cores")
def test_affinity_threadpoolctl_and_the_environment_limit_the_threads(monkeypatch):
    assert n_threads() == 8
    with threadpoolctl.threadpool_limits(3):
        assert n_threads() == 3
    assert n_threads() == 8
    monkeypatch.setenv("OMP_NUM_THREADS", "2,1")
    assert n_threads() == 2


@pytest.mark.usefixtures("eight_cores")
@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/a/b", "a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"},
        {"own": "3:cpu,cpuacct:/x", "cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"},
    ],
)
def test_a_containers_quota_limits_the_threads(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert n_threads() == 3
