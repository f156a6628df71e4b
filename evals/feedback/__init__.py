"""The queue of feedback, and the cases that are made from real runs."""
