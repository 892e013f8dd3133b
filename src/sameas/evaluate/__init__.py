"""Measures of a linkage: against the truth, and of the coverage of its lists."""
