"""A built-in tool whose store goes away: the model is told so, and the run gets a note."""

import logging
from dataclasses import replace

from redis import RedisError

from core.errors import StorageUnavailable
from core.outages import DatabaseUnavailable, is_outage
from providers.calls import Note
from providers.messages import Json
from providers.tools.invoke import doubt_about
from providers.tools.tool import CallContext, Output, Suspension, Tool

logger = logging.getLogger(__name__)

TOOL_OUTAGE = "tool_outage"


def noting_outages(tool: Tool) -> Tool:
    async def run(arguments: Json, context: CallContext) -> Output | Suspension:
        try:
            return await tool.run(arguments, context)
        except Exception as error:
            if not (store := _store_that_is_away(error)):
                raise
            logger.warning("The tool %r could not reach %s: %s", tool.name, store, error)
            message = f"{tool.name} failed because {store} could not be reached.{doubt_about(tool)}"
            return Output(message, is_error=True, notes=(Note(TOOL_OUTAGE, message),))

    return replace(tool, run=run)


def _store_that_is_away(error: Exception) -> str | None:
    match error:
        case RedisError():
            return "Redis"
        case StorageUnavailable():
            return "the file storage"
    return "the database" if isinstance(error, DatabaseUnavailable) or is_outage(error) else None
