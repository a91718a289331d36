"""Minimum cuts: one, or the nested family that a rising gain gives."""
