"""What an agent remembers of a person: reflecting, recalling, correcting and forgetting."""
