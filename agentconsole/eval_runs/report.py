"""What an eval run came to, held against a bar."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from django.utils.text import Truncator

from evals.results.passing import DIGITS, Standing, shortfalls, standing_of
from evals.shapes import GATED, SCORES
from providers.messages import Json


class Outcome(StrEnum):
    PASSED = "passed"
    BELOW_THE_BAR = "below_the_bar"
    COULD_NOT_RUN = "could_not_run"


@dataclass(frozen=True)
class CaseReport:
    result: Json  # as the API gives it

    @property
    def label(self) -> str:
        written = self.result["input"]
        question = written if isinstance(written, str) else written[-1]["text"]
        return self.result["name"] or one_line(question, 80)

    @property
    def scores(self) -> dict[str, float | None]:
        """Those that were asked for. The API's null also stands for one that was not."""
        asked = {name for trial in self.result["trials"] for name in trial["verdicts"]}
        is_done = self.result["scores"].get("seconds") is not None
        return {name: self.result["scores"][name] for name in SCORES if is_done and name in asked}

    @property
    def standing(self) -> Standing:
        return standing_of(self.scores)

    @property
    def faults(self) -> list[str]:
        """Each score that fell short or is lacking, with the reason of its worst repeat."""
        scores, faults = self.scores, []
        for name in shortfalls(scores) + [name for name in scores if scores[name] is None]:
            given = [each["verdicts"].get(name) for each in self.result["trials"]]
            worst = min(filter(None, given), key=lambda v: 2 if v["score"] is None else v["score"])
            faults.append(f"{name} {figure(scores[name])}: {worst['reason']}")
        return faults

    @property
    def answers(self) -> list[str]:
        return [trial["text"] for trial in self.result["trials"]]


@dataclass(frozen=True)
class Report:
    suite: str
    min_score: float | None = None
    run: Json | None = None
    cases: Sequence[CaseReport] = ()
    error: str = ""  # why it did not run to its end

    @property
    def verdict(self) -> tuple[Outcome, str]:
        if self.error or self.run is None:
            return Outcome.COULD_NOT_RUN, f"Could not run: {self.error}"
        if (bar := self.min_score) is None:
            return Outcome.PASSED, "Finished. There is no bar: give --min-score, or set a gate."
        scores = {name: self.run["scores"][name] for name in GATED}
        low = [
            f"{name} {figure(each['mean'], 4)}"
            for name, each in scores.items()
            if each["mean"] is not None and round(each["mean"], DIGITS) < bar
        ]
        if low:
            return Outcome.BELOW_THE_BAR, f"Below the bar of {bar:g}: {', '.join(low)}."
        if unscored := max(each["unscored"] for each in scores.values()):
            told = (
                f"Could not score {unscored:,} of the cases, so it cannot pass a bar."
                " Each needs a reference answer, a check, a route, or a judge that gives a score."
            )
            return Outcome.COULD_NOT_RUN, told
        return Outcome.PASSED, f"Passed the bar of {bar:g}."

    def as_json(self) -> Json:
        outcome, message = self.verdict
        return {
            "suite": self.suite,
            "outcome": outcome,
            "message": message,
            "min_score": self.min_score,
            "run": self.run,
            "results": [case.result | {"standing": case.standing} for case in self.cases],
        }


def summary_lines(report: Report, most_cases: int = 20) -> Iterator[str]:
    if (run := report.run) and report.cases:
        unwell = [
            case
            for standing in (Standing.FAILED, Standing.UNSCORED)
            for case in report.cases
            if case.standing == standing
        ]
        for case in unwell[:most_cases]:
            yield f"{case.standing.upper()}  {one_line(case.label, 200)}"
            yield from (f"    {one_line(fault, 300)}" for fault in case.faults)
            if said := one_line(case.answers[0], 200):
                yield f"    It said: {said}"
        if len(unwell) > most_cases:
            yield f"… and {len(unwell) - most_cases:,} more, which --json and --junit list."
        yield ""
        yield from _score_lines(run["scores"])
        passed = sum(case.standing == Standing.PASSED for case in report.cases)
        cost = "" if run["cost_usd"] is None else f", for ${run['cost_usd']}"
        yield f"{passed:,} of {len(report.cases):,} cases passed{cost}."
        yield from (note["message"] for note in run["notes"])
    yield report.verdict[1]


def figure(score: float | None, digits: int = 2) -> str:
    return "unscored" if score is None else f"{score:.{digits}f}"


def one_line(text: str, most: int) -> str:
    return Truncator(" ".join(text.split())).chars(most)


def _score_lines(scores: Json) -> Iterator[str]:
    for name in SCORES:
        if (each := scores[name])["scored"] or each["unscored"]:
            spread = "" if each["stderr"] is None else f" ± {each['stderr']:.2f}"
            counts = f"{each['scored']:,} scored, {each['unscored']:,} unscored"
            yield f"{name:8} {figure(each['mean']) + spread:12} {counts}"
