"""A run for people to read: its summary, and the pages with its figures and plots."""
