"""Perceptual grouping: contours, normalized cuts and region hierarchies."""
