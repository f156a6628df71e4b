"""The door for people: chat pages, and the socket that they talk through."""
