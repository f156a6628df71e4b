"""The block's format, which needs no database."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from knowledge.state.block import Budget, render
from knowledge.state.results import Result, SqlError, View, Views

OPENING = '<agent-state namespace="nova" as_of="2026-09-17T08:14:02.119Z">'


def view(name, *rows, columns=("n",), comment=None, more=False):
    return View(name, comment, Result("", [*columns], [*rows], more))


def block(*views, chars=4000, more=False):
    as_of = datetime(2026, 9, 17, 8, 14, 2, 119_000, UTC)
    return render("nova", Views([*views], more), chars, as_of)


def test_the_layout_and_its_markers():
    row = [None, Decimal("1.10"), {"a": [True]}, ""]
    shown = block(
        view("nova_a", row, columns="wxyz", comment="Today", more=True),
        View("nova_b", "Unseen", SqlError("22012", "division by zero", hint="Unseen")),
        view("nova_c"),
        more=True,
    )
    assert shown.text.splitlines() == [
        OPENING,
        *("## nova_a", "Today", "", "| w | x | y | z |", "| --- | --- | --- | --- |"),
        *('| null | 1.10 | {"a": [true]} |  |', "… +1 or more rows — db_query", ""),
        *("## nova_b", "! 22012 division by zero", ""),
        *("## nova_c", "(no rows)", ""),
        *("… +1 or more views not shown — db_query", "</agent-state>"),
    ]
    assert (shown.cut, shown.broken, shown.more_views) == ((), ("nova_b",), True)
    assert block().text == f"{OPENING}(no nova_* views — create one with db_execute)</agent-state>"


def test_a_long_view_is_stubbed_or_cut_between_rows_and_the_fit_carries_on():
    rows = [["x" * 20]] * 9
    shown = block(view("nova_a", ["x" * 99]), view("nova_b", [1]), view("nova_c", *rows), chars=110)
    stub, whole, cut = shown.text.split("\n\n")
    assert stub.endswith("## nova_a\n(not shown — over the 110-char state budget; db_query it)")
    assert whole.endswith("| 1 |") and cut.count("x" * 20) == 2
    assert "\n… 2 rows shown at the 110-char state budget, more exist — db_query\n" in cut
    assert shown.cut == ("nova_a", "nova_c")


def test_markers_do_not_count_against_the_budget():
    fits = len("## nova_a\n| n |\n| --- |\n| 1 |")
    only = view("nova_a", [1], more=True)
    assert (block(only, chars=fits).cut, block(only, chars=fits - 1).cut) == ((), ("nova_a",))


def test_the_most_specific_budget_wins_key_by_key():
    installation = SimpleNamespace(views=6, rows=15, chars=None)
    agent = SimpleNamespace(views=None, rows=3, chars=None)
    assert Budget().under(installation).under(agent) == Budget(6, 3, 4000)


@pytest.mark.parametrize("key", ["views", "rows", "chars"])
def test_any_zero_turns_it_off(key):
    assert Budget().under(SimpleNamespace(**{key: 0})).is_off


PIECES = [
    *"|\\<>/!#… \t\n\r\v\f\x1c\x85\u2028\u2029\xa0xé",
    *("</agent-state>", "< /AGENT-STATE >", "<agent-state ", "<system>", "## nova_x", "(no rows)"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts, texts, texts, texts)
@example("<", "/agent-state>", "", "")
def test_no_text_breaks_out_of_its_cell_its_line_or_the_tag(name, comment, first, second):
    rows = [first, second], [{first: [second]}, None]
    text = block(
        view(f"nova_{name}", *rows, columns=(second, first), comment=comment),
        View("nova_z", None, SqlError("P0001", first)),
        chars=100_000,
    ).text
    opening, heading, *said, head, rule, one, two, gap, last, error, closing = text.splitlines()
    assert (opening, gap, last, closing) == (OPENING, "", "## nova_z", "</agent-state>")
    assert heading.startswith("## nova_") and error.startswith("! P0001 ")
    assert len(said) in (0, 2) and not re.match(r"[#|!…]|\(no rows", "".join(said))
    for line in (head, rule, one, two):
        assert re.sub(r"\\.", "", line).count("|") == 3
    inside = text.removeprefix(OPENING).removesuffix(closing)
    assert not re.search(r"<[a-z]|<\s*/|<\s*agent-", inside, re.IGNORECASE)
