"""What a user can state about the tables that follow from a review."""

from typing import Literal

Undecided = Literal["keep", "match", "non-match"]  # what becomes of a pair for review that has no answer
KeptRows = Literal["all", "left", "right", "linked"]  # of a joined table
