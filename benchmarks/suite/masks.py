"""A pool of masks: making it, measuring it, comparing it and writing it."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from pyncut import Masks

N_MASKS = 3000
POOLS = {  # Rows, columns, and regions; None for one per pixel.
    "superpixels": (375, 500, 1500),
    "pixels": (375, 500, None),
    "12 MP": (3000, 4000, 1500),
}


def sample_pool(kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Return regions and members. Each mask is the regions whose centres lie in an ellipse."""
    rows, cols, n_regions = POOLS[kind]
    rng = np.random.default_rng(0)
    pixels = np.indices((rows, cols), np.float32).reshape(2, -1).T
    if n_regions is None:
        centres, regions = pixels, np.arange(rows * cols)
    else:
        centres = pixels[np.sort(rng.choice(len(pixels), n_regions, replace=False))]
        regions = KDTree(centres).query(pixels)[1]
    down, across = np.ascontiguousarray((centres / (rows, cols)).T, np.float32)
    members = np.zeros((N_MASKS, -(-len(centres) // 64) * 8), np.uint8)
    for row in members:
        y, x, height, width = rng.uniform((0, 0, 0.05, 0.05), (1, 1, 0.5, 0.5)).tolist()
        inside = ((down - y) / height) ** 2 + ((across - x) / width) ** 2 < 1
        bits = np.packbits(inside, bitorder="little")
        row[: len(bits)] = bits
    return regions.reshape(rows, cols).astype(np.int32), members.view("<u8")


class Pool:
    params = (tuple(POOLS),)
    param_names = ("kind",)
    timeout = 300

    def setup_cache(self):
        return {kind: sample_pool(kind) for kind in POOLS}

    def setup(self, pools, kind):
        self.masks = Masks.from_regions(*pools[kind])
        self.objects = Masks(self.masks[:5])
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "masks.npz")
        self.masks.save(self.path)

    def teardown(self, pools, kind):
        self.folder.cleanup()

    def time_from_regions(self, pools, kind):
        Masks.from_regions(*pools[kind])

    def time_areas_and_boxes(self, pools, kind):
        fresh = self.masks[:]
        return fresh.areas, fresh.boxes_xyxy

    def time_one_mask(self, pools, kind):
        self.masks[0]

    def time_iou_with_objects(self, pools, kind):
        self.masks.iou(self.objects, n_threads=1)

    def time_iou_with_itself(self, pools, kind):
        self.masks.iou(self.masks, n_threads=1)

    def time_to_coco(self, pools, kind):
        self.masks[:].to_coco(n_threads=1)

    def time_save(self, pools, kind):
        self.masks.save(self.path)

    def time_load(self, pools, kind):
        Masks.load(self.path)

    def track_memory(self, pools, kind):
        return len(pickle.dumps(self.masks))

    def track_file_size(self, pools, kind):
        return self.path.stat().st_size

    track_memory.unit = track_file_size.unit = "bytes"
