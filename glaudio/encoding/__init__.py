"""From a graph to a signal file."""
