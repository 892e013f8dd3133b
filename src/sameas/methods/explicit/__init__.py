"""Models and rules that the user states, run on the stages that the inferred model uses."""
