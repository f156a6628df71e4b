"""The query language: `grammar` checks a query, `planning` resolves it, `compiling` makes SQL.

Nothing here imports Django or reads a row.
"""
