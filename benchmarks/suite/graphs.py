"""Neighbours, and normalized cuts of graphs that are not photos."""

import pyncut

from .graph_problems import KINDS, points


class FeatureAffinity:
    params = (((1_000_000, 2), (20_000, 50), (10_000, 384)), (1, 2))
    param_names = ("shape", "n_threads")

    def setup(self, shape, n_threads):
        self.features = points(*shape, 8)

    def time_affinity(self, shape, n_threads):
        pyncut.feature_affinity(self.features, n_threads=n_threads)

    peakmem_affinity = time_affinity


class GraphCut:
    params = (tuple(KINDS), (1000, 100_000), (2, 8, 50))
    param_names = ("kind", "n_nodes", "n_clusters")
    timeout = 180

    def setup(self, kind, n_nodes, n_clusters):
        self.graph, self.n_clusters = KINDS[kind](n_nodes, n_clusters), n_clusters

    def cut(self):
        return pyncut.normalized_cut(self.graph, self.n_clusters)

    def time_cut(self, *_):
        self.cut()

    def track_products(self, *_):
        return self.cut().embedding.n_products

    def track_ncut(self, *_):
        return self.cut().ncut

    track_products.unit, track_ncut.unit = "block products", "Ncut"
