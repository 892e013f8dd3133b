"""From scored pairs to probabilities, decisions and clusters."""
