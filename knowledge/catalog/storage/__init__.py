"""Where the rows of a dataset are: in a table here, or in an outside database."""
