"""Named data sets, and `load`."""
