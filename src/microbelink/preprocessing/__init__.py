"""Transformations of record tables, and the construction of `Associations`."""
