"""Graphs, their operators and the graph file."""
