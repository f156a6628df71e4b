"""The guarantees. Each check yields its violations."""

from collections.abc import Callable, Iterator

from bench.chaos.evidence import Answer, Evidence, Footprint, Indexed
from bench.chaos.ledger import FORBIDDEN, Phase
from bench.chaos.workloads import WORKLOADS

GOING_ON = "going on"  # the kind of the turn that each conversation gets at the end
# Pools of threads and connections fill as they are needed, and keep what they have.
ALLOWED_GROWTH = Footprint(megabytes=40, threads=8, connections=16)
LEAST_PIECES, LEAST_SHARE = 2, 1 / 4

Violations = Iterator[str]


def answers_are_stored(evidence: Evidence) -> Violations:
    for piece in evidence.ledger.pieces:
        if (told := piece.answer) is None:
            continue
        if (stored := evidence.answers.get(piece.id)) != Answer("succeeded", told, [told]):
            yield f"run {piece.id} finished with {told!r}, but the database has {stored}"
        elif told != piece.expected:
            yield f"run {piece.id} finished with {told!r}, but the model said {piece.expected!r}"


def later_answers_are_stored(evidence: Evidence) -> Violations:
    """Of background runs, and those that went on after an approval."""
    for piece in evidence.ledger.pieces:
        said, stored = piece.expected_later, evidence.answers.get(piece.id)
        if said and stored and stored.status == "succeeded" and stored[1:] != (said, [said]):
            yield f"run {piece.id} succeeded with {said!r}, but the database has {stored}"


def uploads_are_indexed_once(evidence: Evidence) -> Violations:
    for id in (piece.id for piece in evidence.ledger.of_kind("upload") if piece.id):
        if (found := evidence.indexed.get(id)) is None:
            yield f"document {id} was accepted, and is not ready"
        elif found != Indexed(1, found.chunks, 1, found.chunks, found.chunks):
            yield f"document {id} has {found}"


def no_effect_is_repeated(evidence: Evidence) -> Violations:
    for order, times in evidence.orders.items():
        if times > (0 if order.startswith(FORBIDDEN) else 1):
            yield f"order {order} was placed {times} time(s)"


def nothing_hangs(evidence: Evidence) -> Violations:
    yield from (f"{name} has not ended" for name in evidence.hanging)
    for piece in evidence.ledger.pieces:
        if piece.id and piece.id not in evidence.went_well:
            yield f"{piece.kind} {piece.id} was accepted, and is gone"


def conversations_go_on(evidence: Evidence) -> Violations:
    turns = {piece.conversation: piece for piece in evidence.ledger.of_kind(GOING_ON)}
    for id in evidence.conversations:
        if not (id in turns and evidence.succeeded(turns[id])):
            yield f"conversation {id}: {turns[id].trouble if id in turns else 'not tried'}"


def nothing_leaks(evidence: Evidence) -> Violations:
    for role, before in evidence.before.items():
        after = evidence.after.get(role, before)
        for what, was, now, more in zip(before._fields, before, after, ALLOWED_GROWTH, strict=True):
            if now > was + more:
                yield f"the spared {role} went from {was} to {now} {what}"


def nothing_dies(evidence: Evidence) -> Violations:
    yield from (f"the second {role} died by itself" for role in evidence.deaths)
    for role in evidence.before.keys() - evidence.after.keys():
        yield f"the spared {role} died"


def spared_processes_work(evidence: Evidence) -> Violations:
    """Before and after the faults they work alone, so no fresh process can stand in for them."""
    for piece in evidence.ledger.pieces:
        is_calm = piece.phase is not Phase.FAULTS and piece.kind in WORKLOADS
        if is_calm and not evidence.succeeded(piece):
            yield f"{piece.kind} {piece.id} failed {piece.phase.value} the faults. {piece.trouble}"


def nobody_is_blamed(evidence: Evidence) -> Violations:
    for name in evidence.blamed:
        yield f"{name} has an outage on record as a failure of its own"


def nothing_fails_in_silence(evidence: Evidence) -> Violations:
    for id, is_noted in evidence.is_noted.items():
        if not is_noted:
            yield f"run {id} has no note of its failed tool"


def an_open_tab_still_hears(evidence: Evidence) -> Violations:
    for piece in evidence.ledger.of_kind("WebSocket"):
        if piece.phase is Phase.AFTER and piece.conversation not in evidence.heard_of:
            yield f"it was not told of conversation {piece.conversation}"


def work_was_done(evidence: Evidence) -> Violations:
    for kind, (tried, succeeded) in work_done(evidence).items():
        if succeeded < max(LEAST_PIECES, LEAST_SHARE * tried):
            yield f"{kind}: only {succeeded} of {tried} succeeded"


def faults_landed(evidence: Evidence) -> Violations:
    for fault, (struck, landed, _) in faults_struck(evidence).items():
        if landed < struck / 2:
            yield f"{fault}: only {landed} of {struck} met work in flight"


def work_done(evidence: Evidence) -> dict[str, tuple[int, int]]:
    """By kind: the pieces begun during the faults, and how many of them succeeded."""
    pieces = evidence.ledger.during(Phase.FAULTS)
    fates = {kind: [evidence.succeeded(p) for p in pieces if p.kind == kind] for kind in WORKLOADS}
    return {kind: (len(each), sum(each)) for kind, each in fates.items()}


def faults_struck(evidence: Evidence) -> dict[str, tuple[int, int, int]]:
    """By fault: how often it struck, how often on calls in flight, and on how many in all."""
    calls: dict[str, list[int]] = {}
    for blow in evidence.ledger.blows:
        calls.setdefault(blow.fault, []).append(blow.calls_in_flight)
    return {name: (len(each), sum(map(bool, each)), sum(each)) for name, each in calls.items()}


CHECKS: dict[str, Callable[[Evidence], Violations]] = {
    "Every answer reported finished is stored, word for word": answers_are_stored,
    "So is every answer that no client waited for": later_answers_are_stored,
    "Every accepted upload is indexed once": uploads_are_indexed_once,
    "No order was placed twice, or without leave": no_effect_is_repeated,
    "No run, job or reservation hangs or is lost": nothing_hangs,
    "Every conversation can go on": conversations_go_on,
    "Memory, threads and connections are near where they began": nothing_leaks,
    "No process died unless it was killed": nothing_dies,
    "The spared processes still do every kind of work": spared_processes_work,
    "No outage is recorded as a bug, or scored against an agent": nobody_is_blamed,
    "Every built-in tool that met an outage left a note": nothing_fails_in_silence,
    "A tab that stayed open still hears of other tabs": an_open_tab_still_hears,
    "Every kind of work got done during the faults": work_was_done,
    "Every kind of fault met work in flight": faults_landed,
}


def violations(evidence: Evidence) -> dict[str, list[str]]:
    return {guarantee: list(check(evidence)) for guarantee, check in CHECKS.items()}
