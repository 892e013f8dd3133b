"""The name matcher that every job uses: one normalisation, one likeness of words and one alignment."""
