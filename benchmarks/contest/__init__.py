"""`glaudio fit` against the models that people use today, on the same splits and cores. See docs/fit.md."""
