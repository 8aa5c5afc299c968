"""Parallel execution on threads, processes and Dask clusters."""
