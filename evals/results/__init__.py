"""What eval runs found: their pages, comparisons of two, and scores over time."""
