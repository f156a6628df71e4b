"""Runs that nobody waits for: started on a worker, and reported by a webhook."""
