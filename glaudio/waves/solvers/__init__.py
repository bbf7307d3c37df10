"""Ways to compute a wave. `glaudio.waves.solvers.base` says what they share."""
