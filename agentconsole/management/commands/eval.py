import json
import sys
import time
from argparse import ArgumentTypeError
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentconsole.client import waiting
from agentconsole.client.api import Client, Refused
from agentconsole.client.command import SAYS_NO, ClientCommand
from agentconsole.eval_runs import following
from agentconsole.eval_runs.junit import junit_xml
from agentconsole.eval_runs.report import CaseReport, Outcome, Report, one_line, summary_lines
from core.errors import AppError
from providers.messages import Json

ASKED = ("revision", "model", "repeats", "name", "max_cost_usd")
LOG_SECONDS = 10  # between lines of progress, where they cannot overwrite each other


def share(written: str) -> float:
    if not 0 <= (value := float(written)) <= 1:
        raise ArgumentTypeError("choose from 0 to 1, such as 0.8")
    return value


class Command(ClientCommand):
    help = "Runs suites."
    could_not_run = 3  # 2 is a usage error

    def add_actions(self) -> None:
        add = self.add_action(self.run).add_argument
        add("suite", metavar="SUITE")
        add("--revision", type=int, metavar="N", help="by default, the newest")
        add("--model", metavar="PROVIDER:API_NAME", help="in place of the revision's own")
        add("--repeats", type=int, metavar="N", help="how often each case is tried")
        add("--name", help="for this run")
        add(
            "--case",
            action="append",
            dest="cases",
            metavar="NAME",
            help="only this case, by name or id; may be repeated",
        )
        add("--max-cost-usd", metavar="DOLLARS", help="in place of the suite's spending cap")
        add("--min-score", type=share, metavar="0..1", help="the bar; by default, the gate's")
        add("--junit", type=Path, dest="junit_file", metavar="FILE", help="write JUnit XML")
        add("--json", type=Path, dest="json_file", metavar="FILE", help="write JSON")
        self.add_action(self.list)

    def handle(self, *args: Any, **options: Any) -> None:
        # First, so that a bad path costs no run, and no earlier report passes for this one's.
        if "suite" in options:
            try:
                _write_files(Report(options["suite"], error="It did not get to its end."), options)
            except OSError as error:
                raise self.failure(error) from error
        super().handle(*args, **options)

    def run(self, client: Client, suite: str, min_score: float | None, **options: Any) -> None:
        """Runs a suite. Exits with 1 if it is below the bar, and with 3 if it could not run."""
        report = Report(suite, min_score)
        try:
            if min_score is None:
                report = replace(report, min_score=_bar_of_gate(client, suite))
            report = replace(report, run=(ended := self._see_through(client, suite, options)))
            results = client.rows(f"{following.path_of_run(ended)}/results")
            report = replace(report, cases=[CaseReport(each) for each in results])
            if ended["error"]:
                raise Refused(ended["error"])
        except AppError as error:
            report = replace(report, error=error.message)
        for line in summary_lines(report):
            self.say(line)
        _write_files(report, options)
        if (outcome := report.verdict[0]) != Outcome.PASSED:
            sys.exit(SAYS_NO if outcome == Outcome.BELOW_THE_BAR else self.could_not_run)

    def list(self, client: Client, **_: Any) -> None:
        """Lists the suites that you may run."""
        table = [("NAME", "AGENT", "CASES", "DESCRIPTION")] + [
            (row["name"], row["agent"], str(row["case_count"]), one_line(row["description"], 60))
            for row in client.rows("/api/v1/suites")
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            self.say("  ".join(map(str.ljust, row, widths)).rstrip())

    def _see_through(self, client: Client, suite: str, options: Json) -> Json:
        """Whatever stops the waiting cancels the run, which would otherwise go on spending."""
        body = {key: options[key] for key in ASKED if options[key] is not None}
        if options["cases"]:
            body["cases"] = following.ids_of_cases(client, suite, options["cases"])
        with waiting.interrupted_by_sigterm():
            run = client.request("POST", f"{following.path_of_suite(suite)}/runs", json=body).json()
            path = following.path_of_run(run)
            try:
                on = f" on {run['model']}" if run["model"] else ""
                self.say(f"Eval run {run['id']}: {suite}, {run['agent']}@{run['revision']}{on}")
                return self._show_progress(waiting.follow(client, path, run))
            except BaseException:
                if waiting.cancel(client, path):
                    self.say(f"\nCancelled eval run {run['id']}. It can be resumed in the console.")
                raise

    def _show_progress(self, states: Iterator[Json]) -> Json:
        is_terminal, shown_at = self.stderr.isatty(), -float("inf")
        for run in states:
            line = "{done:,} of {total:,} trials".format(**run["progress"])
            line = "Waiting for a worker" if run["status"] == "queued" else line
            if is_terminal:
                self.stderr.write(f"\r\x1b[K{line}", str, ending="\n" if run["finished_at"] else "")
                self.stderr.flush()
            elif run["finished_at"] or time.monotonic() - shown_at >= LOG_SECONDS:
                self.stderr.write(line, str)
                shown_at = time.monotonic()
        return run


def _bar_of_gate(client: Client, suite: str) -> float | None:
    agent = client.request("GET", following.path_of_suite(suite)).json()["agent"]
    try:
        gate = client.request("GET", f"/api/v1/agents/{agent}/gate").json()
    except Refused as error:
        if error.status == 404:
            return None
        raise
    return gate["min_score"] if gate["suite"] == suite else None


def _write_files(report: Report, options: Json) -> None:
    if path := options["junit_file"]:
        _write(path, junit_xml(report))
    if path := options["json_file"]:
        _write(path, f"{json.dumps(report.as_json(), indent=2)}\n")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
