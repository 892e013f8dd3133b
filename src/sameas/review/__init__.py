"""Clerical review of a result, and the tables that follow from its decisions."""
