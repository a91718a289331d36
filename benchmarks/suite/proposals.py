"""Object proposals, from pixels to the ranked pool."""

from skimage import data

import pyncut

from .inputs import sample_photo


class Proposals:
    params = (("1x", "12 MP"), (1, 2))
    param_names = ("size", "n_threads")

    def setup(self, size, n_threads):
        self.photo = sample_photo(size)

    def time_pool(self, size, n_threads):
        pyncut.propose_objects(self.photo, n_threads=n_threads)

    def time_point(self, size, n_threads):
        middle = [side // 2 for side in self.photo.shape[:2]]
        pyncut.propose_objects(self.photo, point=middle, n_threads=n_threads)

    peakmem_pool = time_pool


class ProposalQuality:
    def track_overlap_of_a_pasted_horse(self):
        horse = ~data.horse()
        photo = data.coffee()[: horse.shape[0], : horse.shape[1]]
        photo[horse] = data.astronaut()[: horse.shape[0], : horse.shape[1]][horse]
        return pyncut.propose_objects(photo, 100).iou(horse).max()

    track_overlap_of_a_pasted_horse.unit = "IoU"
