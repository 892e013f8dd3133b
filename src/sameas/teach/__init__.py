"""What labels teach beyond their own pairs, and which pairs are most worth a label."""
