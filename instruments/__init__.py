"""Drivers for the bench, and their simulators."""
