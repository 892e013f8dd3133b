"""Fitting the inferred models to the records at hand: of several fields, and of a name alone."""
