"""Grids of runs, their store, statistics and tables, and the search for parameters."""
