"""Ranked object proposals, by constrained parametric min-cuts."""
