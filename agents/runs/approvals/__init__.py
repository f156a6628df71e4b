"""A guarded call waits for a person, and its run goes on once they have decided."""
