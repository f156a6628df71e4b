# /// script
# dependencies = [
#     "agno[os,openai,postgres]==3.1.10",
#     "psycopg[binary]==3.3.11",
#     "httptools==0.9.0",
#     "openai==3.76.1",
#     "uvicorn==0.58.0",
#     "uvloop==0.24.0",
# ]
# ///
"""Agno's AgentOS with sessions in PostgreSQL, serving one agent per MODEL under its name."""

import argparse

import uvicorn
from agno.agent import Agent
from agno.db.postgres import PostgresDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--model-url", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--db-url", required=True)
    args = parser.parse_args()

    db = PostgresDb(db_url=args.db_url)
    agents = [
        Agent(
            id=name,
            model=OpenAIChat(id=name, base_url=args.model_url, api_key="none"),
            instructions="Be brief.",
            db=db,
            telemetry=False,
        )
        for name in args.models
    ]
    app = AgentOS(agents=[*agents], telemetry=False).get_app()
    uvicorn.run(app, host="127.0.0.1", port=args.port, log_level="warning")


if __name__ == "__main__":
    main()
