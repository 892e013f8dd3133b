"""Columns become fields: how each kind is recognised, cleaned, keyed and compared."""
