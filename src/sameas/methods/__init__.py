"""Published methods, repeated as they were stated: explicit models and the embedding pipeline."""
