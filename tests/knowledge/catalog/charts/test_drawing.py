"""Chart specs, and what is drawn from them."""

import pytest

from knowledge.catalog.charts.drawing import draw, layout
from knowledge.catalog.charts.spec import checked
from knowledge.catalog.charts.wording import in_full
from knowledge.catalog.definition import Field
from knowledge.catalog.derived.viewing import View
from knowledge.catalog.query.rejections import Rejected

FIELDS = [
    Field(name="week", kind="calendarPeriod", grain="week"),
    Field(name="venue", kind="text"),
    Field(name="wasted", kind="money", currency="GBP"),
    Field(name="events", kind="integer"),
]
BY_WEEK = {"type": "bar", "x": "week", "y": ["wasted"], "series": "venue"}


def row(start, venue, wasted, events=1):
    return {"week": start and {"start": start}, "venue": venue, "wasted": wasted, "events": events}


ROWS = [
    row("2026-07-13", "Soho", "4000.00"),
    row("2026-07-06", "Soho", "1000.00"),
    row("2026-07-06", "Bank", "-2000.00"),
]


def laid_out(presentation, rows, **more):
    return layout(presentation, View(FIELDS, rows, "Europe/London", **more))


@pytest.mark.parametrize(
    "change, code, path, alternatives",
    [
        ({"type": "pie"}, "invalid_value", "/type", ["bar", "line", "table", "number"]),
        ({"y": ["waste"]}, "unknown_column", "/y/0", ["wasted", "events"]),
        ({"y": ["venue"]}, "wrong_column_kind", "/y/0", ["wasted", "events"]),
        ({"y": "wasted"}, "wrong_type", "/y", []),
        ({"series": None}, "ambiguous_chart", "/series", ["venue"]),
        ({"series": "week"}, "duplicate_column", "/series", ["venue", "wasted", "events"]),
        ({"series": None, "y": ["wasted", "events"]}, "mixed_units", "/y", []),
        ({"y": ["events"], "format": "money"}, "invalid_value", "/format", ["percent", "number"]),
        (
            {"type": "line", "x": "venue", "series": "week"},
            *("wrong_column_kind", "/x", ["week", "wasted", "events"]),
        ),
    ],
)
def test_a_misfit_is_rejected_with_its_alternatives(change, code, path, alternatives):
    with pytest.raises(Rejected) as rejected:
        checked(BY_WEEK | change, FIELDS, ROWS, "")
    [problem] = rejected.value.problems
    assert (problem.code, problem.path, list(problem.alternatives)) == (code, path, alternatives)


def test_a_number_takes_one_row():
    number = {"type": "number", "y": ["wasted", "events"]}
    assert checked(number, FIELDS, ROWS[:1], "") == number
    with pytest.raises(Rejected, match="the dataset has 3"):
        checked(number, FIELDS, ROWS, "")


def test_bars_stand_in_order_of_time_in_proportion_and_either_side_of_zero():
    drawn = laid_out(BY_WEEK, ROWS)
    assert drawn["legend"] == ["Bank", "Soho"]
    assert [step["label"] for step in drawn["steps"]] == ["6 Jul", "13 Jul"]
    assert [text for _, text, _ in drawn["grid"]] == ["-£2k", "£0", "£2k", "£4k"]
    tops_and_heights = [(round(bar["y"]), round(bar["height"])) for bar in drawn["bars"]]
    assert tops_and_heights == [(67, 33), (50, 17), (0, 67)]


def test_a_line_breaks_at_a_missing_period_or_value():
    values = {"06-29": "1", "07-06": "2", "07-20": "3", "07-27": None, "08-03": "4"}
    rows = [row(f"2026-{day}", "Soho", value) for day, value in values.items()]
    [line] = laid_out(BY_WEEK | {"type": "line"}, rows)["lines"]
    assert [round(x * 6 / 100 - 0.5) for x, _ in line["dots"]] == [0, 1, 3, 5]
    assert len(line["segments"]) == 1


def test_what_is_not_drawn_is_said_and_stays_in_the_table():
    rows = [row("2026-07-06", f"venue {n}", str(n)) for n in range(40)] + [row(None, "a", "99")]
    drawn = laid_out(BY_WEEK, rows, has_more=True)
    assert len(drawn["rows"]) == 41 and "venue 39" in drawn["legend"]
    assert drawn["notes"] == [
        "The query kept only its first 41 rows.",
        "The 8 largest of 41 series are drawn.",
        "Rows with no week are not drawn.",
    ]
    across = laid_out({"type": "bar", "x": "venue", "y": ["wasted"]}, rows)
    assert across["notes"] == ["The first 30 of 41 are drawn."]


@pytest.mark.parametrize("type", ["bar", "line"])
@pytest.mark.parametrize(
    "rows, words",
    [
        ([], "no rows in your scope"),
        ([row(None, None, None)], "Rows with no week"),
        ([row("2026-07-06", "Soho", "0.00")], "£0.00"),
        ([row("2026-07-06", "Soho", "9" * 36 + ".01")], "999,999.01"),
        ([row("2026-07-06", "Soho", "NaN")], "NaN"),
        ([ROWS[0], ROWS[0]], "so it is a table"),
    ],
)
def test_odd_rows_are_drawn(type, rows, words):
    assert words in draw("Waste", BY_WEEK | {"type": type}, View(FIELDS, rows, "UTC"))


@pytest.mark.parametrize(
    "presentation", [BY_WEEK, {"type": "table"}, BY_WEEK | {"x": "venue", "series": "week"}]
)
def test_text_stays_text(presentation):
    rows = [*ROWS, row("2026-07-06", '"><b>', "1")]
    drawn = draw('"><b>', presentation, View(FIELDS, rows, "UTC"))
    assert "<b>" not in drawn and "&lt;b&gt;" in drawn


@pytest.mark.parametrize(
    "field, value, style, text",
    [
        ({"kind": "money", "currency": "GBP"}, "-1234.50", "", "-£1,234.50"),
        ({"kind": "money", "currency": "JPY"}, "1200", "", "JPY\xa01,200"),
        ({"kind": "money", "currency": "GBP", "places": 9}, "3.333333333", "", "£3.33"),
        ({"kind": "money", "currency": "GBP"}, "12.50", "number", "12.50"),
        ({"kind": "decimal"}, "0.493200000", "percent", "49.3%"),
        ({"kind": "decimal"}, "0.000012000", "", "0.000012"),
        ({"kind": "integer"}, 0, "", "0"),
        ({"kind": "boolean"}, False, "", "no"),
        ({"kind": "timestamp"}, "2026-06-30T23:30:00Z", "", "1 Jul 2026, 00:30:00 BST"),
        ({"kind": "calendarPeriod", "grain": "month"}, {"start": "2026-07-01"}, "", "July 2026"),
    ],
)
def test_values_in_words(field, value, style, text):
    assert in_full(Field(name="a", **field), value, "Europe/London", style) == text
