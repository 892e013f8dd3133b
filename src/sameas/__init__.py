"""Find the records that describe the same person when there is no shared key."""
