"""How the console looks, and the way through it. The settings import this, so keep it empty."""
