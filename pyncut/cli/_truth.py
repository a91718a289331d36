"""Telling the user which truth was found, since a stray PNG passes for one more annotator."""

from __future__ import annotations

from collections.abc import Sequence

from pyncut.datasets import Sample


def describe_truth(samples: Sequence[Sample], counts: Sequence[int]) -> str:
    """Return a line on the numbers of segmentations, `counts`, that the samples have."""
    least, most = min(counts), max(counts)
    span = f"{least} to {most}" if least < most else str(most)
    line = f"Truth: {span} segmentation{'s' * (most > 1)} per photo"
    fullest = samples[counts.index(most)]
    if len(fullest.truth_paths) > 1:
        line += f"; for {fullest.name}: {', '.join(path.name for path in fullest.truth_paths)}"
    return line
