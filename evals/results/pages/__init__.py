"""What each page of results shows."""
