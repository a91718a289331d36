"""Contour detection: a learned network for photos, and a filter bank for anything."""
