"""Graphs: the stencil graph of a grid, its affinities, and the checks of any other graph."""
