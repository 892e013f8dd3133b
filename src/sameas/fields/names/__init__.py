"""A person's name, split or whole, compared by aligning its words in any order."""
