"""Agents and suites kept in git: reading their files and classes, pushing them, and pulling them."""
