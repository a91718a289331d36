"""Where ``pyncut evaluate`` gets its predictions: from stored files, or by running a method."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyncut
from pyncut._label_files import read_label_png, read_map_png, read_mat
from pyncut.contours.detect import Method
from pyncut.datasets import Sample
from pyncut.metrics import ClosedContours

if TYPE_CHECKING:
    from pyncut.metrics._inputs import Prediction


@dataclass(frozen=True)
class Source:
    """One row of the table: its name, the photos it covers, and its prediction for each."""

    name: str
    samples: Sequence[Sample]
    predict: Callable[[Sample], Prediction]
    counts: Sequence[int] = ()  # The numbers of segments, if those are the levels.
    note: str = ""  # What the reader of the table must know.


def run_method(
    method: str,
    samples: Sequence[Sample],
    counts: Sequence[int],
    model: Method | None,
    n_threads: int | None,
) -> Source:
    """Return the source that runs `method` on each photo."""

    def predict(sample: Sample) -> Prediction:
        image = sample.read_image()
        if method in ("contours", "energy"):
            detector: Method = model or ("energy" if method == "energy" else "learned")
            return pyncut.detect_contours(image, method=detector, n_threads=n_threads)
        if method == "segment":
            segment = partial(pyncut.segment, image, contours=model, n_threads=n_threads)
            return [segment(count) for count in counts] or segment(None)
        hierarchy = pyncut.segment_hierarchy(image, contours=model, n_threads=n_threads)
        return [hierarchy.cut(min(count, hierarchy.n_regions)) for count in counts] or hierarchy

    return Source(method, samples, predict, counts)


def find_results(folder: Path, samples: Sequence[Sample]) -> list[Source]:
    """Return a source for each kind of result that `folder` holds for any of the photos."""
    names = {path.name for path in folder.iterdir()}
    sources = [
        Source(
            f"*{ending}",
            covered,
            partial(_read_result, folder, ending),
            note=_NOTES.get(ending, ""),
        )
        for ending in _READERS
        if (covered := [sample for sample in samples if sample.name + ending in names])
    ]
    if not sources:
        expected = ", ".join(samples[0].name + ending for ending in _READERS)
        raise FileNotFoundError(
            f"{folder} has no result for any of the {len(samples)} photos, such as {expected}"
        )
    return sources


def _read_result(folder: Path, ending: str, sample: Sample) -> Prediction:
    return _READERS[ending](folder / (sample.name + ending))


def _read_bsds_result(path: Path) -> Prediction:
    name, value = read_mat(path, "ucm2", "segs")
    if name == "ucm2":
        return ClosedContours(value, double_size=True)
    # MATLAB keeps labels as doubles unless told otherwise.
    return [labels.astype(int) for labels in (value.flat if value.dtype == object else [value])]


_READERS: dict[str, Callable[[Path], Prediction]] = {
    ".hierarchy.png": lambda path: ClosedContours(read_map_png(path)),
    ".contours.png": read_map_png,
    ".labels.png": read_label_png,
    ".mat": _read_bsds_result,
    ".png": read_map_png,
}
# Nothing in a grey PNG tells labels from strengths.
_NOTES = {
    ".png": "Read as soft contour maps, white for 1. If they are label images, these scores mean "
    "nothing: name them NAME.labels.png"
}
