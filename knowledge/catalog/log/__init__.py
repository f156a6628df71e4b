"""Runs queries and logs them. A receipt stands for an entry, and opens its whole result."""
