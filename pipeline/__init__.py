"""This repository's experiments. ``dvc.yaml`` beside this file runs them."""
