"""The journal of a run: its events, and reading them back."""
