"""The Wash page."""
