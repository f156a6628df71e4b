"""Files as people save them. The readers run in this process."""

import io
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import xlsxwriter

from core.errors import AppError
from knowledge.catalog.definition import Catalog, Dataset, Field
from knowledge.catalog.definition.checks import problems_in
from knowledge.catalog.definition.values import BadValue
from knowledge.catalog.drafting.from_files import draft_datasets
from knowledge.catalog.uploads.cells import CellReader
from knowledge.catalog.uploads.converting import FileOptions, read_rows
from knowledge.readers.source import Source

LONDON = Catalog(timezone="Europe/London")
MONEY = {"kind": "money", "currency": "GBP"}
WASTE = Dataset(
    name="waste",
    fields=[
        {"name": "id", "kind": "id"},
        {"name": "occurredAt", "kind": "timestamp"},
        {"name": "value", **MONEY},
        {"name": "reason", "kind": "enum", "values": ["prep_error", "dégât"]},
    ],
)
HEADER = "id,occurredAt,value,reason\n"
CLEAN = [
    {"id": "1", "occurredAt": "2026-07-14T06:20:00Z", "value": "1234.50", "reason": "prep_error"},
    {"id": "2", "occurredAt": "2026-01-02T18:00:00Z", "value": "-0.30", "reason": "dégât"},
]


def read(content, dataset=WASTE, name="rows.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_rows(Source(name, data), LONDON, dataset, FileOptions(**options))


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            HEADER + "1,2026-07-14T06:20:00Z,1234.50,prep_error\n2,2026-01-02 18:00,-.3,dégât",
            "utf8",
        ),
        (
            "Waste report\r\n\r\nID;Occurred at;VALUE;Reason\r\n1;14.07.2026 07:20;1.234,50;"
            "Prep error\r\n;;;\r\n2;02.01.2026 18:00;-0,30;Dégât\r\nTotal;;1.234,20;\r\n",
            "cp1252",
        ),
        (
            "reason\tid\toccurred_at\tvalue\nPREP_ERROR\t1\t7/14/26 7:20 AM\t£1,234.50\n"
            "reason\tid\toccurred_at\tvalue\ndégât\t2\t1/2/26 6:00 pm\t(£0.30)\n",
            "utf-16",
        ),
        (
            HEADER + '1,"Tuesday, July 14th, 2026 8:20 +02:00",GBP 1 234.5,prep_error\n'
            "2,02-Jan-26 18:00:00 UTC,0.30-,de\u0301ga\u0302t\n",
            "utf-8-sig",
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, encoding):
    reading = read(text.encode(encoding))
    assert (reading.problems, reading.sample) == ([], CLEAN)


def test_a_workbook_is_read_from_the_sheet_that_fits():
    rows = [
        ["Waste"],
        [],
        ["id", "occurredAt", "value", "reason"],
        [1, datetime(2026, 7, 14, 7, 20), 1234.5, "prep_error"],
        [2, datetime(2026, 1, 2, 18), -0.1 - 0.2000000000000001, "dégât"],
    ]
    reading = read(workbook(Notes=[["about"], ["this"]], July=rows), name="w.xlsx")
    assert (reading.sheet, reading.problems, reading.sample) == ("July", [], CLEAN)
    twice = workbook(June=rows, July=rows)
    with pytest.raises(AppError, match="which sheet to read: “June”, “July”"):
        read(twice)
    assert read(twice, sheet="June").sample == CLEAN


def test_each_bad_value_has_its_row_and_column():
    rows = "1,2026-07-14,1.00,prep_error\n\n1,soon,0.105,theft\n,2026-10-25 01:30,$5,\n4,,1,,x\n"
    reading = read(HEADER + rows)
    found = [(p.row, p.column, p.message) for p in reading.problems]
    expected = [
        (4, "id", "Row 2 has the same key"),
        (4, "occurredAt", "not a date"),
        (4, "value", "more than 2 decimal places"),
        (4, "reason", "prep_error, dégât"),
        (5, "id", "empty"),
        (5, "occurredAt", "showed this time twice"),
        (5, "value", "in USD"),
        (6, None, "more cells"),
    ]
    for (row, column, message), (*place, words) in zip(found, expected, strict=True):
        assert [row, column] == place and words in message
    assert reading.lines == b""


def test_an_ambiguous_date_is_named_once_and_an_option_settles_it():
    text = HEADER + "1,03/04/2026,1,\n2,05/04/2026,1,\n"
    (problem,) = read(text).problems
    assert (problem.row, problem.value) == (2, "03/04/2026") and "ambiguous" in problem.message
    assert read(text, date_order="month-first").sample[0]["occurredAt"] == "2026-03-04T00:00:00Z"
    settled = read(text, date_order="day-first", timezone="Asia/Tokyo")
    assert settled.sample[0]["occurredAt"] == "2026-04-02T15:00:00Z"


def test_a_point_among_semicolons_is_not_taken_for_a_decimal_mark():
    stock = Dataset(name="s", fields=[{"name": n, "kind": "decimal"} for n in ("kg", "litres")])
    assert "decimal mark" in read("kg;litres\n1.250;2\n", stock).problems[0].message
    for text, kg in [("kg;litres\n1.250;2,5\n", 1250), ("kg,litres\n1.250,2\n", 1.25)]:
        assert Decimal(read(text, stock).sample[0]["kg"]) == kg


def test_a_misspelled_heading_loses_no_column_in_silence():
    (problem,) = read("id,occurredAt,valeu,reason\n1,2026-07-14,5,\n").problems
    assert "“value”" in problem.message and "“valeu”" in problem.message
    assert "“note”" in read("id,occurredAt,value,reason,note\n1,2026-07-14,5,,x\n").notes[0]
    assert "Two columns" in read("id,occurredAt,value,reason,value\n1,,5,,6\n").problems[0].message


def test_a_row_called_total_is_kept_unless_it_is_one():
    assert read(HEADER + "Shell,2026-07-14,5,\nTotal,2026-07-14,7,\n").rows == 2


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        (MONEY, "1,250", Decimal(1250)),
        (MONEY, "1.250", BadValue),
        (MONEY, "1.255", BadValue),
        (MONEY, "12,34,567.80", Decimal("1234567.8")),
        (MONEY, "N/A", None),
        (MONEY, "1e999", BadValue),
        ({"kind": "decimal"}, "1,250", BadValue),
        ({"kind": "decimal"}, "1.250", Decimal("1.25")),
        ({"kind": "decimal"}, "12%", BadValue),
        ({"kind": "integer"}, "1.000", BadValue),
        ({"kind": "integer"}, "12.0", 12),
        ({"kind": "integer"}, str(2**63), BadValue),
        ({"kind": "boolean"}, "FALSE", False),
        ({"kind": "text"}, "NA", "NA"),
        ({"kind": "id"}, "007", "007"),
        ({"kind": "enum", "values": ["A", "B"]}, "A+", BadValue),
        ({"kind": "date"}, "3 Sept 2026", date(2026, 9, 3)),
        ({"kind": "date"}, "2026/7/4", date(2026, 7, 4)),
        ({"kind": "date"}, "26-07-14", BadValue),
        ({"kind": "date"}, "46217", BadValue),
        ({"kind": "date"}, "2026-07-14 09:00", BadValue),
        ({"kind": "timestamp"}, "2026-03-29 01:30", BadValue),
        ({"kind": "timestamp"}, "13/1/2026 12:05 AM", datetime(2026, 1, 13, 0, 5, tzinfo=UTC)),
        ({"kind": "textList"}, '["a", "b"]', ["a", "b"]),
    ],
)
def test_a_cell_is_read_exactly_or_refused(field, text, value):
    reader = CellReader(Field(name="a", **field), ZoneInfo("Europe/London"))
    if value is BadValue:
        with pytest.raises(BadValue):
            reader.read(text)
    else:
        assert reader.read(text) == value


def test_a_row_with_no_value_in_any_field_is_no_row():
    takings = Dataset(name="takings", fields=[{"name": "covers", "kind": "integer"}])
    reading = read("covers,remark\n-,\n12,\n,Counted by hand\n", takings)
    assert (reading.rows, reading.lines) == (1, b"12\n")
    assert "no value in any field: 2." in reading.notes[-1]
    assert "no rows" in str(read("covers,remark\n-,\n", takings).problems[0])


def test_a_draft_has_kinds_keys_and_edges_and_takes_its_own_file():
    waste = [["ID", "Venue ID", "Day", "Cost (£)", "Kg", "Count", "Voided", "Reason", "Zip", "件"]]
    waste += [
        [n, "soho", "14/07/2026", 1.5, 0.125, n, "no", "ab"[n % 2], f"0{n}", "x"] for n in range(20)
    ]
    data = workbook(**{"Venues": [["Venue ID", "Name"], ["soho", "Soho"]], "Waste events": waste})
    venues, events = draft_datasets(Source("ops.xlsx", data), LONDON).values()
    assert (venues.name, venues.key, events.name) == ("venues", "venueId", "wasteEvents")
    assert {field.name: field.kind for field in events.fields} == {
        **{"id": "id", "venueId": "id", "day": "date", "cost": "money", "kg": "decimal"},
        **{"count": "integer", "voided": "boolean", "reason": "enum", "zip": "text"},
        "column": "text",
    }
    assert (events.field("column").description, events.field("day").description) == ("件", "")
    assert [(edge.name, edge.target) for edge in events.edges] == [("venue", "venues")]
    assert list(problems_in(LONDON.with_datasets([venues, events]))) == []
    reading = read(data, events)
    assert (reading.problems, reading.notes, reading.rows) == ([], [], 20)


@pytest.mark.parametrize(
    ("data", "words"), [(b"", "empty"), (b"%PDF-1.7", "pdf file"), (b"PK\x03\x04..", "damaged")]
)
def test_a_file_that_is_no_table_is_refused(data, words):
    with pytest.raises(AppError, match=words):
        read(data)
