"""A kind that this installation lacks, such as one in a backup from an installation that had it."""

from providers import errors
from providers.calls import Connection
from providers.wire.chat_completions import ChatCompletions


class Unknown(ChatCompletions):
    """Its provider is listed and can be mended, but is never called."""

    def __init__(self, connection: Connection) -> None:
        advice = f"is of the unknown kind “{connection.kind}”. Ask an admin to choose its kind."
        raise errors.unusable(connection, advice)
