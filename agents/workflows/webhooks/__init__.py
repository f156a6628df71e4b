"""Addresses at which other systems start workflows."""
