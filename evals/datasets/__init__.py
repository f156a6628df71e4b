"""Suites that follow a Langfuse dataset: its items come in as cases, and scores go back."""
