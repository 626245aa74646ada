"""Drivers for digitizers, which sample several inputs without a break."""
