import sys
from collections.abc import Sequence
from contextlib import closing
from typing import Any
from urllib.parse import quote

from agentconsole.agent_files import pulling, pushing
from agentconsole.agent_files.sources import Source, read_sources
from agentconsole.client.api import Client, Refused
from agentconsole.client.chat import Chat
from agentconsole.client.command import SAYS_NO, ClientCommand, printable
from core.errors import AppError
from providers.messages import Json

TARGETS: Any = {"nargs": "+", "metavar": "TARGET", "help": "a file, a folder or module:Class"}


class Command(ClientCommand):
    help = "Keeps agents, suites and workflows in files, and talks to agents."

    def add_actions(self) -> None:
        push = self.add_action(self.push)
        push.add_argument("targets", **TARGETS)
        push.add_argument("--reason", default="", help="why, for the agents' history")
        push.add_argument("--force", action="store_true", help="overwrite edits made elsewhere")
        push.add_argument("--dry-run", action="store_true", help="check it all, and save nothing")
        pull = self.add_action(self.pull)
        pull.add_argument("target", metavar="TARGET", help="a file, or a folder/")
        pull.add_argument("names", nargs="*", metavar="NAME", help="for a folder, by default all")
        self.add_action(self.diff).add_argument("targets", **TARGETS)
        publish = self.add_action(self.publish)
        publish.add_argument("agent", metavar="NAME", help="the agent")
        publish.add_argument("--revision", type=int, metavar="N", help="by default, the newest")
        publish.add_argument("--reason", default="", help="why, for the agent's history")
        self.add_action(self.list)
        chat = self.add_action(self.chat)
        chat.add_argument("agent", metavar="NAME", help="also NAME@draft or NAME@7")
        chat.add_argument(
            "message", nargs="?", metavar="MESSAGE", help="by default, standard input"
        )

    def push(
        self,
        client: Client,
        targets: Sequence[str],
        reason: str,
        force: bool,
        dry_run: bool,
        **_: Any,
    ) -> None:
        """Saves agents, suites and workflows, all or none. Exits with 1 on a conflict."""
        sources = read_sources(targets)
        try:
            results = pushing.push(client, sources, force=force, dry_run=dry_run, reason=reason)
        except Refused as error:
            if error.code != "edit_conflict":
                raise
            self._show(error.body["differences"], sources)
            self.stderr.write(printable(error.message))
            sys.exit(SAYS_NO)
        for result in results:
            self.say(f"{result['name']}: {result['outcome']}{' (dry run)' if dry_run else ''}")

    def pull(self, client: Client, target: str, names: Sequence[str], **_: Any) -> None:
        """Writes agents to files, and in a folder their suites and all workflows too."""
        for path, changed in pulling.pull(client, target, names):
            self.say(f"{path}: {'written' if changed else 'unchanged'}")

    def diff(self, client: Client, targets: Sequence[str], **_: Any) -> None:
        """Shows what a forced push would change. Exits with 1 if there is anything."""
        sources = read_sources(targets)
        results = pushing.push(client, sources, force=True, dry_run=True)
        if differences := [each for result in results for each in result["differences"]]:
            self._show(differences, sources)
            sys.exit(SAYS_NO)

    def publish(
        self, client: Client, agent: str, revision: int | None, reason: str, **_: Any
    ) -> None:
        """Gives callers a revision. Exits with 1 if the agent's gate refuses it."""
        path = f"/api/v1/agents/{quote(agent, safe='')}/publish"
        try:
            answer = client.request("POST", path, json={"revision": revision, "reason": reason})
        except Refused as error:
            if error.code != "gate_failed":
                raise
            self.stderr.write(printable(error.message))
            sys.exit(SAYS_NO)
        self.say(f"{agent}: callers get revision {answer.json()['published']}")

    def list(self, client: Client, **_: Any) -> None:
        """Lists the agents that you can see."""
        table = [("NAME", "REVISION", "PUBLISHED", "SUMMARY")] + [
            (row["name"], str(row["revision"]), str(row["published"] or "-"), row["summary"])
            for row in client.rows("/api/v1/agents")
            if not row["archived"]
        ]
        width = max(len(name) for name, *_ in table)
        for name, revision, published, summary in table:
            line = f"{name:{width}}  {revision:8}  {published:9}  {' '.join(summary.split())}"
            self.say(line.rstrip())

    def chat(self, client: Client, agent: str, message: str | None, **_: Any) -> None:
        """Streams an answer. At a terminal, with no message, holds a conversation."""
        chat = Chat(client, agent)
        if message is None and sys.stdin.isatty():
            self._converse(chat)
        else:
            self._answer(chat, sys.stdin.read() if message is None else message)

    def _converse(self, chat: Chat) -> None:
        self.say(f"Talking to {chat.agent}. Ctrl-C stops an answer, and Ctrl-D leaves.")
        while True:
            try:
                message = input("> ")
            except EOFError:
                return self.say("")
            try:
                if message.strip():
                    self._answer(chat, message)
            except KeyboardInterrupt:
                self.stderr.write("Stopped.")
            except AppError as error:
                if chat.conversation is None:
                    raise
                self.stderr.write(printable(error.message))

    def _answer(self, chat: Chat, message: str) -> None:
        last = "\n"
        try:
            with closing(chat.ask(message)) as pieces:
                for piece in filter(None, pieces):
                    self.say(last := piece, end="")
        finally:
            if not last.endswith("\n"):
                self.say("")

    def _show(self, differences: Sequence[Json], sources: Sequence[Source]) -> None:
        styles = {"-": self.style.ERROR, "+": self.style.SUCCESS, "@": self.style.HTTP_INFO}
        for line in pushing.diff_lines(differences, sources):
            self.stdout.write(styles.get(line[:1], str)(printable(line)))
