"""The version of the package."""

__version__ = "0.4.0"
FORMAT = 1  # of saved models and results
