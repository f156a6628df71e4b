"""Starts each peer with an agent for each model, and says how to ask it for a turn."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agentconsole.home import DATABASE_NAME, DATABASE_USER, Home
from agentconsole.up.claim import claim
from agentconsole.up.postgres import postgres_service
from bench.processes import serving
from bench.turns.load import OPENAI_ENDING, Contender

LITELLM, AGNO, PYDANTIC_AI = "LiteLLM", "Agno", "pydantic-ai"
_PEERS = Path(__file__).with_name("peers")
_UV = Path(sys.executable).with_name("uv")
_QUESTION = "Hello"


@contextlib.contextmanager
def litellm(model_url: str, models: Sequence[str]) -> Iterator[Contender]:
    with _peer("litellm_proxy.py", "--model-url", model_url, *models) as (url, pid):
        yield behind_openai_route(LITELLM, pid, url, "sk-bench")


@contextlib.contextmanager
def agno(model_url: str, models: Sequence[str]) -> Iterator[Contender]:
    form = {"message": _QUESTION, "stream": "true"}
    with (
        _postgres() as (db_url, postgres),
        _peer("agno_agentos.py", "--db-url", db_url, "--model-url", model_url, *models) as server,
    ):
        url, pid = server
        yield Contender(
            AGNO, [pid, postgres], lambda name: {"url": f"{url}/agents/{name}/runs", "data": form}
        )


@contextlib.contextmanager
def pydantic_ai(model_url: str, models: Sequence[str]) -> Iterator[Contender]:
    body = {"message": _QUESTION}
    with _peer("pydantic_ai_sse.py", "--model-url", model_url, *models) as (url, pid):
        yield Contender(PYDANTIC_AI, [pid], lambda name: {"url": f"{url}/{name}", "json": body})


PEERS = (litellm, agno, pydantic_ai)


def behind_openai_route(name: str, pid: int, url: str, token: str) -> Contender:
    def request(model: str) -> dict[str, Any]:
        messages = [{"role": "user", "content": _QUESTION}]
        return {
            "url": f"{url}/v1/chat/completions",
            "headers": {"Authorization": f"Bearer {token}"},
            "json": {"model": model, "stream": True, "messages": messages},
        }

    return Contender(name, [pid], request, OPENAI_ENDING)


def _peer(script: str, *arguments: str) -> contextlib.AbstractContextManager[tuple[str, int]]:
    """uv gives each script the environment that its header pins, on the Python that runs ours."""
    run = [_UV, "run", "--quiet", "--python", sys.executable, "--script", _PEERS / script]
    return serving([*map(str, run), *arguments])


@contextlib.contextmanager
def _postgres() -> Iterator[tuple[str, int]]:
    """A server set up just like the product's own. Gives SQLAlchemy's URL and the process id."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        claim(home := Home(Path(folder))),
        postgres_service(home).running() as pid,
    ):
        address = f"{DATABASE_USER}@/{DATABASE_NAME}?host={home.sockets_folder}"
        yield f"postgresql+psycopg://{address}", pid
