"""How long a suite takes against a model that answers at once: `python -m bench.evals`."""
