"""Customers against watch lists: built-in m, frozen frequencies, and no competition.

One record must take less time than a dozen Polars calls do, so the same code serves a batch and a single record with
string methods on one long text, NumPy and kernels.
"""
