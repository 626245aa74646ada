"""The Recording page."""
