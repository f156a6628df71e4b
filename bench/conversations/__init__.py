"""What a turn costs late in a long conversation, against early in it."""
