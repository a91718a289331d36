"""Affinities, eigenvectors and the normalized cut."""

import pyncut

from .inputs import N_SEGMENTS, N_VECTORS, RADIUS, pixel_graph, sample_photo


class Affinity:
    params = (("1x", "10x"), (1, 2))
    param_names = ("size", "n_threads")

    def setup(self, size, n_threads):
        self.contours = pyncut.detect_contours(sample_photo(size), method="energy")

    def time_affinity(self, size, n_threads):
        pyncut.intervening_contour_affinity(self.contours, radius=RADIUS, n_threads=n_threads)

    peakmem_affinity = time_affinity


class Eigenvectors:
    params = (("grid", "csr", "lanczos", "grid 10x"), (1, 2))
    param_names = ("case", "n_threads")
    timeout = 180

    def setup(self, case, n_threads):
        graph = pixel_graph(sample_photo("10x" if case == "grid 10x" else "1x"))
        self.graph = graph.tocsr() if case == "csr" else graph
        self.options = {
            "solver": "lanczos" if case == "lanczos" else "auto",
            "n_threads": n_threads,
        }

    def solve(self):
        return pyncut.spectral_embedding(self.graph, N_VECTORS, **self.options)

    def time_embedding(self, *_):
        self.solve()

    peakmem_embedding = time_embedding

    def track_products(self, *_):
        return self.solve().n_products

    def track_ncut(self, *_):
        return pyncut.normalized_cut(self.graph, N_SEGMENTS, embedding=self.solve()).ncut

    track_products.unit, track_ncut.unit = "block products", "Ncut"
