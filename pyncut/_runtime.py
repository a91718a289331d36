"""What a call may use of the machine: threads and memory."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path

import threadpoolctl

from pyncut import _core
from pyncut._checks import as_count

Progress = Callable[[float], object] | None

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def make_context(n_threads: int | None, progress: Progress) -> _core.Context:
    """Return what the kernels of one public call share."""
    if progress is not None and not callable(progress):
        raise TypeError(f"progress must be a function of the share done, got {progress!r}")
    count = default_threads() if n_threads is None else as_count(n_threads, "n_threads")
    return _core.Context(min(count, 1024), progress)


def default_threads() -> int:
    """Return the most threads that affinity, quota, OMP_NUM_THREADS and threadpoolctl allow."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count(), _cpu_quota(), _Controller.limit]
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if requested.isdecimal():
        limits.append(int(requested))
    return min(filter(None, limits), default=1)


def require_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that cannot fit, before the system kills the process for trying."""
    limit = _memory_limit()
    if n_bytes > limit:
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB, "
            f"but this machine has {limit / 1e9:,.1f} GB; {remedy}"
        )


@functools.cache
def _cpu_quota() -> int | None:
    pairs = _cgroup_settings("", "cpu.max")
    pairs += _cgroup_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    quotas = [int(quota) / int(period) for quota, period in pairs if quota.isdecimal()]
    return math.ceil(min(quotas)) if quotas else None


@functools.cache
def _memory_limit() -> int:
    limits = _cgroup_settings("", "memory.max")
    limits += _cgroup_settings("memory", "memory.limit_in_bytes")
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for (limit,) in limits if limit.isdecimal())])


def _cgroup_settings(controller: str, *names: str) -> list[list[str]]:
    """Return the words in the named files, for this process's group and each one above it.

    The controller is ``""`` in version 2 of control groups.
    """
    if not _OWN_CGROUPS.exists():
        return []
    settings = []
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for each in (group, *group.parents):
                files = [_CGROUP_ROOT / controller / each / name for name in names]
                if all(os.access(file, os.R_OK) for file in files):
                    settings.append([word for file in files for word in file.read_text().split()])
    return settings


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets `threadpoolctl.threadpool_limits` cap the default number of threads."""

    user_api = internal_api = "pyncut"
    filename_prefixes = ("_core",)
    check_symbols = ("pyncut_thread_pool",)
    limit: int | None = None

    def get_num_threads(self) -> int:
        return default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        # Leaving a `with` block sets the earlier count again, which must not stay on as a cap.
        _Controller.limit = None
        if num_threads < default_threads():
            _Controller.limit = num_threads

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)
