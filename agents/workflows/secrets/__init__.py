"""Credentials that HTTP steps name, and never read."""
