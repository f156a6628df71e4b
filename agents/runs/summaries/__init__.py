"""What leaves the window of a conversation comes back as a rolling summary."""
