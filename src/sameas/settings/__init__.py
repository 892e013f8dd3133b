"""Typed options and their TOML form."""
