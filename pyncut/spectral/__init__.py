"""Normalized cuts of graphs: their eigenvectors, and the partitions that those suggest."""
