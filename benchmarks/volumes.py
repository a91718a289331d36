"""Measure `segment` on a volume of 256 voxels a side, beside a photo.

python benchmarks/volumes.py
"""

import pyncut

from suite.inputs import N_SEGMENTS, sample_photo
from suite.volumes import SHEET, best_iou, phantom
from trials import megabytes, milliseconds, reset_peak_memory, timed


def row(with_sheet: bool, per_pixel: float) -> str:
    volume, truth = phantom(256, with_sheet)
    reset_peak_memory()
    took, labels = timed(lambda: pyncut.segment(volume, N_SEGMENTS, channel_axis=None))
    cells = [
        "Five balls and a sheet" if with_sheet else "Five balls",
        f"{took / 1000:.1f} s",
        f"{took / volume.size / per_pixel:.2f}",
        f"{megabytes('VmHWM'):,.0f} MB",
        f"{best_iou(labels, truth == SHEET):.3f}" if with_sheet else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    photo = sample_photo("1x")
    per_pixel = milliseconds(lambda: pyncut.segment(photo, N_SEGMENTS)) / photo[..., 0].size
    print("| Volume | Time | Per voxel / a photo's per pixel | Memory | The sheet's IoU |")
    print("|---|--:|--:|--:|--:|")
    for with_sheet in (False, True):
        print(row(with_sheet, per_pixel))


if __name__ == "__main__":
    main()
