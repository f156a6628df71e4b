"""Embeds the text of stored rows, and searches it by meaning."""
