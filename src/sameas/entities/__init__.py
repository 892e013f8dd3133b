"""Many sources as one table, ids that last from run to run, and the index that finds a record's entity."""
