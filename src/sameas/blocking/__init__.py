"""Candidate pairs, with no rules to write."""
