"""Comparisons, descriptions, plots and sound."""
