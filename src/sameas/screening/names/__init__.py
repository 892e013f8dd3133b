"""Find the listed names that a name may be, and weigh each."""
