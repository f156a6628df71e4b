"""The evidence and the verdict, as Markdown."""

from collections.abc import Mapping

from bench.chaos.checks import faults_struck, work_done
from bench.chaos.evidence import Evidence
from bench.report import table

SHOWN = 5  # violations of each guarantee


def findings(evidence: Evidence, violations: Mapping[str, list[str]]) -> str:
    work = [[kind, *counts] for kind, counts in work_done(evidence).items()]
    faults = [[fault, *counts] for fault, counts in sorted(faults_struck(evidence).items())]
    sizes = [
        [role, *(f"{was} → {now}" for was, now in zip(evidence.before[role], after, strict=True))]
        for role, after in evidence.after.items()
    ]
    answers = sum(piece.answer is not None for piece in evidence.ledger.pieces)
    verdicts = [[guarantee, len(found)] for guarantee, found in violations.items()]
    sections = [
        table(["Work during the faults", "Begun", "Succeeded"], work),
        table(["Fault", "Struck", "On work in flight", "Calls that it met"], faults),
        table(["Spared process", "MB", "Threads", "Connections and files"], sizes),
        f"Checked: {answers:,} answers, {len(evidence.indexed):,} documents, "
        f"{len(evidence.orders):,} orders, {len(evidence.conversations):,} conversations and "
        f"{len(evidence.is_noted):,} runs whose built-in tool failed.",
        table(["Guarantee", "Violations"], verdicts),
        "\n".join(f"- {each[:300]}" for found in violations.values() for each in found[:SHOWN]),
    ]
    return "\n\n".join(filter(None, sections))
