"""How a run reads documents: before the model is asked, or through the `search` tool."""
