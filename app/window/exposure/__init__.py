"""A test of several positions, or a long one, as the Bench and Results pages show it."""
