"""How a command reaches an installation: through its API, in this process or over HTTP."""
