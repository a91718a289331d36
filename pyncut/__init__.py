"""Perceptual grouping: contours, normalized and minimum cuts, and region hierarchies."""

import pkgutil
from typing import TYPE_CHECKING

# Python started in a clone finds this source folder first, and it holds no compiled core. The
# installed package has one.
__path__ = pkgutil.extend_path(__path__, __name__)

from pyncut import datasets, metrics, plot
from pyncut._io import read_image
from pyncut.contours.detect import detect_contours
from pyncut.contours.network import ContourModel
from pyncut.flow.cut import Cut, min_cut
from pyncut.flow.parametric import NestedCuts, parametric_min_cut
from pyncut.graphs.affinity import contrast_affinity, intervening_contour_affinity
from pyncut.graphs.features import feature_affinity
from pyncut.graphs.grid import GridGraph, grid_graph
from pyncut.graphs.parts import part_graphs
from pyncut.graphs.relations import depth_relations, junction_relations
from pyncut.masks import Masks, write_coco
from pyncut.proposals.propose import proposal_features, propose_objects
from pyncut.proposals.ranker import Ranker
from pyncut.segmentation.hierarchy import Hierarchy, segment_hierarchy
from pyncut.segmentation.segmenter import Segmenter, segment
from pyncut.spectral.depth import Layers, depth_cut
from pyncut.spectral.embedding import ConvergenceWarning, Embedding, spectral_embedding
from pyncut.spectral.joint import JointPartition, joint_cut
from pyncut.spectral.partition import Partition, normalized_cut

__all__ = [
    "ContourModel",
    "ConvergenceWarning",
    "Cut",
    "Embedding",
    "GridGraph",
    "Hierarchy",
    "JointPartition",
    "Layers",
    "Masks",
    "NestedCuts",
    "Partition",
    "Ranker",
    "Segmenter",
    "SpectralClustering",
    "contrast_affinity",
    "datasets",
    "depth_cut",
    "depth_relations",
    "detect_contours",
    "feature_affinity",
    "grid_graph",
    "intervening_contour_affinity",
    "joint_cut",
    "junction_relations",
    "metrics",
    "min_cut",
    "normalized_cut",
    "parametric_min_cut",
    "part_graphs",
    "plot",
    "proposal_features",
    "propose_objects",
    "read_image",
    "segment",
    "segment_hierarchy",
    "spectral_embedding",
    "write_coco",
]

if TYPE_CHECKING:
    from pyncut.spectral.estimator import SpectralClustering
else:

    def __getattr__(name):
        if name == "SpectralClustering":  # It imports scikit-learn, which takes half a second.
            from pyncut.spectral.estimator import SpectralClustering

            return SpectralClustering
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
