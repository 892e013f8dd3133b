"""The drivers that take a job down the whole road."""
