"""Runs: their steps, their journal, and what is in flight."""
