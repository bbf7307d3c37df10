"""The signal file and the run folder."""
