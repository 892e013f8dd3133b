"""A fitted model applied to batches of pairs."""
