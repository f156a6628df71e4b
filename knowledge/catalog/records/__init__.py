"""Typed records that are written under a scope, and the watermarks of those writes."""
