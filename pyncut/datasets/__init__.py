"""Photos with the segmentations or objects that people drew, read from a folder that you name.

Nothing is downloaded.
"""

from pyncut.datasets._coco import coco
from pyncut.datasets._formats import load_objects, object_format, object_splits
from pyncut.datasets._msrc import MSRC_CLASSES, msrc
from pyncut.datasets._objects import ObjectSample, ObjectTruth
from pyncut.datasets._segmentations import (
    Sample,
    bsds500,
    is_bsds500,
    labelled_folder,
    load,
    splits,
)
from pyncut.datasets._voc import voc

__all__ = [
    "MSRC_CLASSES",
    "ObjectSample",
    "ObjectTruth",
    "Sample",
    "bsds500",
    "coco",
    "is_bsds500",
    "labelled_folder",
    "load",
    "load_objects",
    "msrc",
    "object_format",
    "object_splits",
    "splits",
    "voc",
]
