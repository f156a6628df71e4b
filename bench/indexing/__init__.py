"""How fast documents are indexed, beside the bare embedding model on the same chunks.

It exits with 1 if the long document is indexed at less than 0.8 of the model's rate.
"""
