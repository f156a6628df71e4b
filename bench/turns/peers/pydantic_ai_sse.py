# /// script
# dependencies = [
#     "pydantic-ai-slim[openai,ag-ui]==2.82.0",
#     "httptools==0.9.0",
#     "openai==3.76.1",
#     "uvicorn==0.58.0",
#     "uvloop==0.24.0",
# ]
# ///
"""One pydantic-ai agent per MODEL, with no storage, streaming its text at /MODEL."""

import argparse
import json
from collections.abc import AsyncIterator

import uvicorn
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route


def build(models: list[str], model_url: str) -> Starlette:
    provider = OpenAIProvider(base_url=model_url, api_key="none")
    agents = {
        name: Agent(OpenAIChatModel(name, provider=provider), name=name, instructions="Be brief.")
        for name in models
    }

    async def sse(request: Request) -> Response:
        agent, body = agents[request.path_params["model"]], await request.json()

        async def events() -> AsyncIterator[str]:
            async with agent.run_stream(body["message"]) as run:
                async for text in run.stream_text(delta=True, debounce_by=None):
                    yield f"data: {json.dumps({'text': text})}\n\n"

        return StreamingResponse(events(), media_type="text/event-stream")

    return Starlette(routes=[Route("/{model}", sse, methods=["POST"])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--port", type=int, required=True)
    args = parser.parse_args()
    app = build(args.models, args.model_url)
    uvicorn.run(app, host="127.0.0.1", port=args.port, log_level="warning")


if __name__ == "__main__":
    main()
