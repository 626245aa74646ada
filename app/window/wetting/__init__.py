"""One wetting test in plots, as the Bench, Results and Recording pages show it."""
