"""How fast documents are indexed, beside the bare embedding model on the same chunks.

It exits with 1 if a document of 30 or 300 chunks is indexed at less than 0.8 of the model's rate.
"""
