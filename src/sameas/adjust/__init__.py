"""A fit is checked against what its own matches imply, and its weights are adjusted if they are contradicted."""
