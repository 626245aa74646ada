"""The Bench page."""
