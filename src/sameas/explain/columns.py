"""The names of the columns in which a table of pairs holds their reasons."""

import polars as pl

# These are followed by the name of a term, a step or a kind of look-alike.
LEVEL, BITS, STEP, LOOK_ALIKE = "level:", "bits:", "step:", "look-alike:"
LOOK_ALIKES = "look-alikes"  # the name of their step


def terms_of(reasons: pl.DataFrame) -> pl.DataFrame:
    """The columns that hold each pair's levels, bits and steps."""
    return reasons.select(pl.selectors.starts_with(LEVEL, BITS, STEP))
