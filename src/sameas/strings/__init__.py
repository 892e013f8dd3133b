"""String comparators."""
