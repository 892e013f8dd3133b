"""The drivers that take a job through all its stages."""
