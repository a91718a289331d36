"""What the side-by-side scripts share: clocks, the loop over photos, and the table."""

import argparse
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import pyncut

from suite.inputs import Photo


class Row(NamedTuple):
    job: str
    value: float
    reference: float
    unit: str = "ms"


def milliseconds(call: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time of some calls, after one that is not counted."""
    call()
    return float(np.median([timed(call)[0] for _ in range(repeats)]))


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return 1000 * (time.perf_counter() - start), result


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


Trial = Callable[[Photo], Iterator[Row]]


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def reset_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def print_table(name: str, rows: dict[str, list[Row]]) -> None:
    grows = name == "growth"
    print(
        "\n| Job | Large | BSDS size | Growth | Range |"
        if grows
        else "\n| Job; peer | pyncut | Peer | Peer / pyncut | Range |"
    )
    print("|---|--:|--:|--:|--:|")
    for job, each in rows.items():
        pairs = np.array([(row.value, row.reference) for row in each])
        value, reference = pairs.mean(axis=0)
        ratio, *ratios = [a / b if grows else b / a for a, b in [(value, reference), *pairs]]
        cells = [f"{x:,.{int(x < 100)}f} {each[0].unit}" for x in (value, reference)]
        cells += [f"{ratio:.1f}", f"{min(ratios):.1f} to {max(ratios):.1f}"]
        print(f"| {job} | {' | '.join(cells)} |")


def run_trials(trials: dict[str, Trial], description: str) -> None:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="BSDS500")
    parser.add_argument("--photos", type=int, default=5, help="spread evenly over val")
    parser.add_argument("--only", nargs="+", choices=trials, default=list(trials))
    args = parser.parse_args()

    samples = pyncut.datasets.bsds500(args.data, "val")
    tables = defaultdict(lambda: defaultdict(list))
    for sample in samples[:: len(samples) // args.photos][: args.photos]:
        log(f"Photo {sample.name}")
        for name in args.only:
            for row in trials[name](sample.read_image()):
                tables["growth" if name == "growth" else "peers"][row.job].append(row)
    for name, rows in tables.items():
        print_table(name, rows)
