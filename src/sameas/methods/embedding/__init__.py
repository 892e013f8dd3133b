"""Entity strings as vectors, and the pairs of them that lie close and read alike."""
