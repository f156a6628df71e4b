"""Starts eval runs, and works through their cases."""
