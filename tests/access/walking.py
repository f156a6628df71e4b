"""Holds one rule against the product, as each person in turn, and says what is wrong."""

import re
from dataclasses import replace

from django.urls import resolve

from tests.access.forms import untouched_form
from tests.access.routes import SOCKET, address_of
from tests.access.rules import DENIED, HIDDEN, MISSING, NO_SUCH_ROUTE, PEOPLE, TAKEN, YES
from tests.access.visiting import DOOR, Credentials, takes_tokens

# What docs/reference/access.md leaves to a token that is limited to agents.
FOR_AGENT_TOKENS = re.compile(
    r"\w+ /(v1/.*|chat|ag-ui/.*|mcp#.*)"
    r"|\w+ /api/v1/(runs|conversations|approvals)(?!.*/(case|reflect)).*"
    r"|GET /api/v1/agents(/\{\})?"
)
# Records that something was read, and what a question's embedding cost.
TRACES_OF_READING = {
    *("accounts_auditentry", "catalog_loggedquery", "catalog_keptresult", "spending_charge")
}


class Walk:
    def __init__(self, scene, visitor, snapshot, rule):
        self.scene, self.visitor, self.snapshot, self.rule = scene, visitor, snapshot, rule
        self.is_page = not takes_tokens(rule)
        allowed = [name for name in ("owner", "admin", "member") if getattr(rule.who, name) is YES]
        self.holder = next(iter(allowed), "admin")  # whose tokens and session are tried
        self.form, self.for_no_row, self.admitted = {}, set(), []

    def faults(self):
        """As everyone."""
        self._open_form()
        visits = [*self._of_people(), *self._of_sharers(), *self._of_tokens(), *self._of_forger()]
        found = self._faults_in(visits)
        if self.rule.verb == "GET" and self.admitted and all(map(_is_empty_list, self.admitted)):
            found.append("The list is empty for everyone, and proves nothing. Stock a row.")
        return [*self._misdirection(), *found]

    def faults_in_refusing(self, *people):
        """Far quicker, since nothing is written."""
        return self._faults_in(
            (label, person, credentials, outcome, rows)
            for label, person, credentials, outcome, rows in self._of_people()
            if person in people and outcome is not YES
        )

    def _faults_in(self, visits):
        return [
            f"{self.rule}: by the rule, {label} {outcome.value}, but {fault}"
            for label, person, credentials, outcome, rows in visits
            for fault in self._visit(label, person, credentials, outcome, rows)
        ]

    def _open_form(self):
        if self.rule.form and self.rule.verb == "POST":
            reader = "admin" if self.rule.who.admin is YES else self.holder  # theirs has the most
            address = self.scene.fill(self.rule.form)
            page = self.visitor.send(self.scene.sessions[reader], "GET", address)
            assert not page.is_refusal, page
            self.form = untouched_form(page.text)
            self.snapshot.undo()

    # Who comes: a label, the person, their credentials, what they should meet, and other rows.

    def _of_people(self):
        yield "stranger", "stranger", Credentials(), self.rule.who.stranger, {}
        for name in PEOPLE:
            yield name, name, self._usual(name), getattr(self.rule.who, name), {}

    def _of_sharers(self):
        """Seeing is not editing."""
        key, outcome = self.rule.at_stake, self.rule.who.shared
        value, sharers = self.scene.shared.get(key, (None, ()))
        for name in sharers if outcome else ():
            is_kept_out = name == "member" and self.rule.target.startswith("/admin/")
            met = DENIED if is_kept_out else outcome
            yield f"{name}, who may see it,", name, self._usual(name), met, {key: value}

    def _of_tokens(self):
        if self.rule.who.stranger is YES:
            return
        reading, talking = self.scene.limited_tokens[self.holder]
        if self.is_page:
            yield "a token", "stranger", self.scene.tokens[self.holder], DENIED, {}
        elif getattr(self.rule.who, self.holder) is YES:
            may_talk = FOR_AGENT_TOKENS.fullmatch(" ".join(self.rule.route))
            may_talk = may_talk and self.rule.at_stake != "source"
            yield "a read-only token", self.holder, reading, _if(self.rule.is_reading), {}
            yield "a token for agents", self.holder, talking, _if(may_talk), {}

    def _of_forger(self):
        if self.rule.verb != "GET" and self.rule.who.stranger is not YES:
            forged = replace(self.scene.sessions[self.holder], knows_csrf_token=False)
            if getattr(self.rule.who, self.holder) is YES:
                yield "another site's page", self.holder, forged, DENIED, {}

    def _usual(self, name):
        return (self.scene.sessions if self.is_page else self.scene.tokens)[name]

    # What they meet.

    def _visit(self, label, person, credentials, outcome, rows):
        answer, changed, sent = self._send(credentials, rows)
        if answer.status >= 500 and not self._is_stopped(answer):
            yield f"it broke: {answer}"
        elif outcome is YES:
            yield from self._admission(label, person, answer, changed)
        elif not (answer.is_refusal or self._may_ignore(outcome)):
            yield f"it answered {answer}"
        elif changed:
            yield f"it changed {', '.join(sorted(changed))}"
        elif outcome is HIDDEN:
            yield from self._difference_from_nothing(credentials, answer)
        elif answer.is_refusal and not self._is_fitting(answer, person, outcome):
            yield f"it was refused in another way: {answer}"
        revealed = self.rule.reveals if outcome is YES else ""
        for mark in self.scene.leaks(answer.text, person, besides=f"{sent} {revealed}"):
            yield f"it was shown {mark}"

    def _send(self, credentials, rows):
        rule = self.rule
        target, body, headers = self.scene.fill([rule.target, rule.body, rule.headers], rows)
        body = self.form | (body or {}) if self.form else body
        answer = self.visitor.send(credentials, rule.verb, target, body, headers)
        return answer, self.snapshot.undo(), f"{target} {body} {headers}"

    def _may_ignore(self, outcome):
        """A page may show its form again, and a list does nothing on an action that it lacks."""
        return (outcome is HIDDEN and self.is_page) or self.rule.is_list_action

    def _is_stopped(self, answer):
        return bool(self.rule.stops_at) and self.rule.stops_at in answer.text

    def _admission(self, label, person, answer, changed):
        self.admitted.append(answer.text)
        if self.rule.stops_at:
            if not self._is_stopped(answer):
                yield f"it did not come to “{self.rule.stops_at}”: {answer}"
        elif answer.is_refusal or (answer.status == 200 and answer.text in self.for_no_row):
            yield f"it was refused: {answer}"
        elif label == "a read-only token" and (written := changed - TRACES_OF_READING):
            yield f"it changed {', '.join(sorted(written))}"
        elif self._is_form_again(answer) and not (changed or self.rule.reads):
            yield f"its form was not accepted: {answer}"

    def _is_form_again(self, answer):
        is_form = self.rule.verb == "POST" and self.is_page
        return is_form and (answer.status == 200 or self.rule.is_list_action)

    def _difference_from_nothing(self, credentials, answer):
        key = self.rule.at_stake
        real, missing = str(self.scene.rows[key]), self.scene.missing(key)
        twin, _, _ = self._send(credentials, {key: missing})
        self.for_no_row.add(twin.text)
        if (twin.status, twin.text.replace(str(missing), real)) != (answer.status, answer.text):
            yield f"it answered {answer}, and for no row {twin}"

    def _is_fitting(self, answer, person, outcome):
        if person == "stranger":
            return answer.asks_to_sign_in or self.rule.who is NO_SUCH_ROUTE
        if self.rule.target.startswith("/mcp") or self.rule.verb == SOCKET:
            return True  # their refusals have no status of their own
        if outcome is MISSING:
            return answer.status in (200, 302, 404)
        if outcome is TAKEN:
            return answer.status in (403, 404, 409)
        return answer.status == 403 or (self.is_page and answer.status in (302, 404, 405))

    def _misdirection(self):
        path = re.split("[?#]", self.scene.fill(self.rule.target))[0]
        if self.rule.verb != SOCKET and not DOOR.fullmatch(path):
            reached = address_of(resolve(path).route)
            if reached != self.rule.route[1].partition("#")[0]:
                yield f"The request goes to {reached} instead."


def _is_empty_list(text):
    return '"results":[]' in text


def _if(is_allowed):
    return YES if is_allowed else DENIED
