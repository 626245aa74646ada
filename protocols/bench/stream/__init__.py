"""Acquisition from a digitizer, which samples without a break."""
