"""Many masks of one image, held compactly, and their files."""

from pyncut.masks.coco import write_coco
from pyncut.masks.collection import Masks

__all__ = ["Masks", "write_coco"]
