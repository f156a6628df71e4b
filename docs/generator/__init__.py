"""Writes docs/reference/generated/ from the code. The product never imports this."""
