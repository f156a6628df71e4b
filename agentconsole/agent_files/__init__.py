"""Agents and suites kept in git: reading their files and classes, pushing and pulling them."""
