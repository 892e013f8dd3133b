"""The functions that users call. Options are checked here, once, and the heavy libraries load only when needed."""
