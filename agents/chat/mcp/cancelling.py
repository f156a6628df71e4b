"""Cancelling on the revisions before 2026-07-28, where it is a request of its own.

It names a call by an id that is unique only within the client's session, and may reach another
process. So each client is given a session id, which stands for nothing else, and Redis carries
which run answers which call.
"""

import hashlib
import json
import logging
from contextlib import suppress
from typing import Any
from uuid import UUID

from redis import RedisError

from agents.runs.turns import cancel_run
from core.accounts.caller import Caller
from core.errors import AppError
from core.redis import shared_redis

logger = logging.getLogger(__name__)

KEEP_SECONDS = 3600


async def remember_call(caller: Caller, session: str, request_id: object, run_id: UUID) -> None:
    try:
        await shared_redis().set(_key(caller, session, request_id), str(run_id), ex=KEEP_SECONDS)
    except RedisError as error:
        logger.warning("Run %s will stop only if its client leaves: %s", run_id, error)


async def cancel_call(caller: Caller, session: str, request_id: object) -> None:
    """A call that is unknown or over is ignored, as the protocol asks."""
    with suppress(RedisError, AppError):
        run_id: Any = await shared_redis().getdel(_key(caller, session, request_id))
        if run_id:
            await cancel_run(caller, UUID(run_id.decode()))


def _key(caller: Caller, session: str, request_id: object) -> str:
    call = json.dumps([caller.user_id, caller.token_id, session, request_id])
    return f"agentconsole:mcp-call:{hashlib.sha256(call.encode()).hexdigest()}"
