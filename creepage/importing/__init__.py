"""Scope files and wash logs into a campaign: planned first, then stored whole or not at all."""
