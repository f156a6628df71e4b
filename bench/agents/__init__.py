"""How lists of agents answer when there are a hundred, and when there are ten thousand."""
