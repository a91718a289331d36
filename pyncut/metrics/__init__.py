"""Scores of contours, segmentations and object proposals against what people drew.

Those of contours and segmentations are the measures of the BSDS500 benchmark: Arbeláez, Maire,
Fowlkes and Malik (2011), "Contour detection and hierarchical image segmentation".
"""

from pyncut.metrics._boundaries import boundary_benchmark, boundary_scores
from pyncut.metrics._inputs import HierarchyLike
from pyncut.metrics._predictions import ClosedContours
from pyncut.metrics._proposals import (
    BestOverlaps,
    ProposalScores,
    proposal_benchmark,
    proposal_scores,
)
from pyncut.metrics._regions import (
    covering,
    rand_index,
    region_benchmark,
    region_scores,
    variation_of_information,
)
from pyncut.metrics._scores import BoundaryScores, OperatingPoint, RegionMeasure, RegionScores

__all__ = [
    "BestOverlaps",
    "BoundaryScores",
    "ClosedContours",
    "HierarchyLike",
    "OperatingPoint",
    "ProposalScores",
    "RegionMeasure",
    "RegionScores",
    "boundary_benchmark",
    "boundary_scores",
    "covering",
    "proposal_benchmark",
    "proposal_scores",
    "rand_index",
    "region_benchmark",
    "region_scores",
    "variation_of_information",
]
