"""What happens to a version between its upload and its removal."""
