"""Where ``pyncut evaluate`` gets its object proposals: from stored files, or by making them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pyncut
from pyncut.datasets import ObjectSample
from pyncut.masks import Masks
from pyncut.masks.coco import CocoFile, read_coco
from pyncut.masks.edges import Shape

Proposals = Masks | NDArray[np.float64]


@dataclass(frozen=True)
class ProposalSource:
    """One table: its name, the photos it covers, and the proposals for each, given its shape."""

    name: str
    samples: Sequence[ObjectSample]
    predict: Callable[[ObjectSample, Shape], Proposals]
    note: str = ""  # What the reader of the table must know.


def run_proposals(
    samples: Sequence[ObjectSample], ranker: Path | None, n_threads: int | None
) -> ProposalSource:
    """Return the source that proposes objects in each photo."""
    forest = pyncut.Ranker.load(ranker) if ranker else None
    require_photos(samples)

    def predict(sample: ObjectSample, _: Shape) -> Proposals:
        return pyncut.propose_objects(sample.read_image(), ranker=forest, n_threads=n_threads)

    return ProposalSource("proposals", samples, predict)


def require_photos(samples: Sequence[ObjectSample]) -> None:
    """Refuse a data set that lacks a photo now, rather than when its turn comes."""
    for sample in samples:
        if not sample.image_path.exists():
            raise FileNotFoundError(f"there is no photo {sample.image_path}; see --images")


def find_proposals(
    results: Path, samples: Sequence[ObjectSample], everything: Sequence[ObjectSample]
) -> list[ProposalSource]:
    """Return a source for a COCO file, or for each kind of ``NAME.*.npz`` in a folder.

    A result must be of one photo among `everything`, though only `samples` are scored.
    """
    if results.is_file():
        return [_from_coco(read_coco(results), samples, everything)]
    names = {sample.name for sample in samples}
    owners = defaultdict(set)
    for path in results.iterdir():
        if path.suffix == ".npz":
            beginnings = (path.name.rsplit(".", n)[0] for n in (1, 2))
            if name := next((each for each in beginnings if each in names), None):
                owners[path.name.removeprefix(name)].add(name)
    if not owners:
        raise FileNotFoundError(
            f"{results} has no result for any of the {len(samples)} photos, such as "
            f"{samples[0].name}.masks.npz; to score a COCO file, name the file itself"
        )
    return [
        ProposalSource(
            f"*{ending}",
            [sample for sample in samples if sample.name in owners[ending]],
            partial(_load, results, ending),
        )
        for ending in sorted(owners)
    ]


def _load(folder: Path, ending: str, sample: ObjectSample, _: Shape) -> Masks:
    return Masks.load(folder / (sample.name + ending))


def _from_coco(
    file: CocoFile, samples: Sequence[ObjectSample], everything: Sequence[ObjectSample]
) -> ProposalSource:
    note = ""
    if file.images is None:
        # A bare list leaves out the photos in which nothing was found, so all count.
        ids = {sample: _listed_id(file, sample) for sample in samples}
        n_known = sum(each in file.annotations for each in ids.values())
        if n_known < len(samples):
            note = f"{len(samples) - n_known} photos are not in the list, and count as all missed"
    else:
        found = {each: image for each in everything if (image := file.find(each.image_path))}
        if len(set(found.values())) < len(found):
            raise ValueError(f"the file names in {file.path} do not tell all the photos apart")
        ids = {sample: str(found[sample].id) for sample in samples if sample in found}
        n_known = len(ids)
    if not n_known:
        key = "image_id" if file.images is None else "file_name"
        raise ValueError(
            f"{file.path} has no result for any of the {len(samples)} photos, such as "
            f"{samples[0].name}; they are matched by {key}"
        )
    has_masks = any(each.get("segmentation") for some in file.annotations.values() for each in some)

    def predict(sample: ObjectSample, shape: Shape) -> Proposals:
        annotations = file.annotations.get(ids[sample], [])
        if file.images and (theirs := found[sample].shape) != shape:
            raise ValueError(f"it has shape {theirs} in {file.path}, but {shape} in the truth")
        scores = np.array([float(each.get("score") or 0) for each in annotations])
        if np.isnan(scores).any():
            raise ValueError("a score is NaN, so the results cannot be ranked")
        ranked = [annotations[index] for index in np.argsort(-scores, kind="stable")]
        if has_masks or not file.annotations:
            return Masks.from_coco(ranked, shape)
        if any(np.shape(each.get("bbox", ())) != (4,) for each in ranked):
            raise ValueError("each result needs a segmentation, or a bbox of four numbers")
        boxes = np.array([each["bbox"] for each in ranked], np.float64).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    return ProposalSource(file.path.name, list(ids), predict, note)


def _listed_id(file: CocoFile, sample: ObjectSample) -> str:
    """Return the truth's id, or else the name, or the number that it spells: 32 for 000032."""
    if sample.image_id is not None:
        return str(sample.image_id)
    digits = sample.name.replace("_", "")
    return (
        sample.name
        if sample.name in file.annotations or not digits.isdecimal()
        else str(int(digits))
    )
