"""The stages joined up: from a user's files to a model, and from a model to predictions for more files."""
