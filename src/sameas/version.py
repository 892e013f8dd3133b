"""The version of the package."""

__version__ = "0.3.0"
FORMAT = 1  # of saved models and results
