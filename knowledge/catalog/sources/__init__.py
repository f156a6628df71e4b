"""Saving catalogs, and saying who may read them."""
