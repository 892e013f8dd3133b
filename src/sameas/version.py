"""The version of the package."""

__version__ = "0.4.0"
FORMAT = 2  # of saved models and results
