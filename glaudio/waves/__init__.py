"""Solvers and spectral analysis, in NumPy and SciPy."""
