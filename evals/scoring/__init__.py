"""Scores an answer and its route. No Django here. A scorer is a module, named in `scorers`."""
