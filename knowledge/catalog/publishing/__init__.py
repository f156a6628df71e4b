"""Shares a derived dataset and its charts with a team, once a person approves."""
