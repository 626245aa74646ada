"""The File page."""
