"""Simulated digitizers. They always run in real time."""
