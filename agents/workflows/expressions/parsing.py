"""Reads an expression: paths, literals, `??`, comparisons, `not`, `and` and `or`."""

import json
import math
import re
from collections.abc import Callable

from agents.workflows.expressions.tree import ORDERINGS, Expression, Literal, Operation, Reference
from core.errors import Invalid
from core.text import storable

MAX_NESTING = 16

_QUOTED = r""" "(?:[^"\\]|\\.)*+" | '[^']*+' """
_KEY = re.compile(rf"\.([\w-]+) | \[(-?[0-9]{{1,9}})\] | \[({_QUOTED})\]", re.VERBOSE)
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<text>{_QUOTED})
        | (?P<number>-?[0-9]{{1,30}}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?(?![\w.]))
        | (?P<word>[^\W\d][\w-]*)
        | (?P<sign>\{{\{{ | \}}\}} | \?\? | [=!<>]= | && | \|\| | \S | \Z)
    )""",
    re.VERBOSE,
)
_HOLDS_PATH = re.compile(r"\{\{\s*+(?:run|steps|item|index)\b")
_CONSTANTS = {"true": True, "false": False, "null": None}
_BRACKETS = {"(": ")", "{{": "}}"}
_MEANT = {"=": "==", "&&": "and", "||": "or", "!": "not"}
_ADVICE = {sign: f" Write “{meant}”." for sign, meant in _MEANT.items()} | {
    "|": " There are no filters. For a default, write “??”."
}


class BadExpression(Invalid):
    code = "bad_expression"


def parse_whole(source: str) -> Expression:
    parser = _Parser(source, 0)
    expression = parser.expression()
    if parser.token:
        raise parser.unexpected("the end")
    return expression


def parse_placeholder(source: str, start: int) -> tuple[Expression, int]:
    """From just after a `{{`. Also says where its `}}` ends."""
    parser = _Parser(source, start)
    expression = parser.expression()
    if parser.token != "}}":
        raise parser.unexpected("“}}”")
    return expression, parser.end


class _Parser:
    def __init__(self, source: str, start: int) -> None:
        self.source, self.end, self.depth = source, start, 0
        self.advance()

    def advance(self) -> None:
        found = _TOKEN.match(self.source, self.end)
        assert found and found.lastgroup  # the last choice takes anything
        self.sort, self.token, self.end = found.lastgroup, found[found.lastgroup], found.end()

    def takes(self, token: str) -> bool:
        if is_next := self.token == token:
            self.advance()
        return is_next

    def expect(self, token: str) -> None:
        if not self.takes(token):
            raise self.unexpected(f"“{token}”")

    def unexpected(self, wanted: str) -> BadExpression:
        if not self.token:
            return BadExpression(f"This ends where {wanted} should come.")
        if self.token in ("'", '"'):
            return BadExpression("A quotation mark is never closed.")
        advice = _ADVICE.get(self.token, "")
        return BadExpression(f"“{self.token[:40]}” stands where {wanted} should.{advice}")

    def expression(self) -> Expression:
        return self.nested(lambda: self.chain("or", lambda: self.chain("and", self.negation)))

    def nested(self, parse: Callable[[], Expression]) -> Expression:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise BadExpression(f"This is nested more than {MAX_NESTING} levels deep.")
        expression = parse()
        self.depth -= 1
        return expression

    def chain(self, operator: str, operand: Callable[[], Expression]) -> Expression:
        operands = [operand()]
        while self.takes(operator):
            operands.append(operand())
        return Operation(operator, tuple(operands)) if operands[1:] else operands[0]

    def negation(self) -> Expression:
        if self.takes("not"):
            return Operation("not", (self.nested(self.negation),))
        return self.comparison()

    def comparison(self) -> Expression:
        left = self.chain("??", self.value)
        if self.takes("not"):
            self.expect("in")
            return Operation("not", (Operation("in", (left, self.chain("??", self.value))),))
        for sign in ("==", "!=", "in", *ORDERINGS):
            if self.takes(sign):
                return Operation(sign, (left, self.chain("??", self.value)))
        return left

    def value(self) -> Expression:
        if closing := _BRACKETS.get(self.token):
            self.advance()
            inner = self.expression()
            self.expect(closing)
            return inner
        if self.takes("["):
            return self.items()
        if self.sort == "sign":
            raise self.unexpected("a value")
        value = self.literal() or self.reference()
        self.advance()
        return value

    def items(self) -> Expression:
        items: list[Expression] = []
        while not self.takes("]"):
            if items:
                self.expect(",")
            items.append(self.expression())
        return Operation("list", tuple(items))

    def literal(self) -> Literal | None:
        if self.sort == "text":
            # It would be compared as it stands, and its step skipped without a word.
            if _HOLDS_PATH.search(self.token):
                raise BadExpression(f"{self.token[:40]} is not filled in. Leave the quotes out.")
            return Literal(_unquoted(self.token))
        if self.sort == "number":
            number = int(self.token) if self.token.lstrip("-").isdigit() else float(self.token)
            if not math.isfinite(number):
                raise BadExpression(f"{self.token[:40]} is too large a number.")
            return Literal(number)
        return Literal(_CONSTANTS[self.token]) if self.token in _CONSTANTS else None

    def reference(self) -> Reference:
        keys: list[str | int] = [self.token]
        while found := _KEY.match(self.source, self.end):
            word, number, quoted = found.groups()
            if number or (word and re.fullmatch("0|[1-9][0-9]{0,8}", word)):
                keys.append(int(number or word))
            else:
                keys.append(word or _unquoted(quoted))
            self.end = found.end()
        return Reference(tuple(keys))


def _unquoted(token: str) -> str:
    if token.startswith("'"):
        return token[1:-1]
    try:
        return storable(json.loads(token, strict=False))
    except ValueError:
        raise BadExpression(f"{token[:40]} holds an escape that JSON does not have.") from None
