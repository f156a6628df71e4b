from agents.runs.retrieval.shelf import Shelf
from agents.runs.steps import Evidence
from providers.messages import Json
from providers.tools.tool import CallContext, Tool

DESCRIPTION = (
    "Searches the documents that you may read, by meaning and by exact words. The query is all that"
    " it knows, so name the subject in full. Search again in other words if nothing fits."
)
SCHEMA = {
    "type": "object",
    "properties": {"query": {"type": "string", "minLength": 1}},
    "required": ["query"],
}


def search_tool(shelf: Shelf) -> Tool:
    async def run(arguments: Json, context: CallContext) -> Evidence:
        found = await shelf.find(arguments["query"], context.budget)
        summary = f"Passages found: {len(found.passages)}."
        return Evidence(summary, notes=found.notes, passages=found.passages)

    return Tool("search", DESCRIPTION, SCHEMA, run, read_only=True)
