"""Fields that are bags of words: the names of organisations, free text, and names with nothing beside them."""
