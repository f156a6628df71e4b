from datetime import date, datetime, time, timedelta
from io import BytesIO

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from knowledge.readers import Unreadable
from knowledge.readers.source import Source
from knowledge.readers.tables import read_tables

HEADER, ROWS = ["part", "name", "price"], [["A-1", "Café, noir", "1,5"], ["B-2", "bolt", ""]]
SEMICOLONS = "part;name;price\nA-1;Café, noir;1,5\nB-2;bolt;\n"


def table_of(content, name="a.csv"):
    [table] = read_tables(Source(name, content.encode() if isinstance(content, str) else content))
    return table


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        'part,name,price\nA-1,"Café, noir","1,5"\nB-2,bolt,',
        'part, name, price\r\nA-1, "Café, noir", "1,5"\r\nB-2, bolt\r\n',
        SEMICOLONS,
        SEMICOLONS.replace(";", "|").replace("\n", "\r"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        SEMICOLONS.encode("cp1252"),
        SEMICOLONS.encode("utf-8-sig"),
        SEMICOLONS.replace("\n", ";;\n;;;;\n\n"),
        f"```csv\n{SEMICOLONS}```\n",
        SEMICOLONS.replace(" ", "\xa0").replace("bolt", "bolt\0"),
        "sep=;\n" + SEMICOLONS,
        "Prices, by part, in euros\n\n" + SEMICOLONS,
        "Printed;May\nBy;Sales\n" + SEMICOLONS,
        "Prices;;\nPrinted;May\n;;\n" + SEMICOLONS,
        workbook(Parts=[["Prices"], [], *([None, *row] for row in [HEADER, *ROWS])]),
    ],
    ids=range(15),
)
def test_a_table_is_the_same_however_it_was_saved(content):
    table = table_of(content)
    assert (table.header, table.rows) == (HEADER, ROWS)


def test_rows_keep_the_numbers_that_an_editor_shows():
    table = table_of('Title\n\na,b\n"two\nlines",1\n\nx,2\n')
    assert (table.title, table.row_numbers) == (["Title"], [4, 7])
    assert table_of(workbook(S=[[], [], ["a", "b"], [], [1, 2]])).row_numbers == [5]


def test_a_header_that_names_too_few_columns_is_still_the_header():
    assert table_of("q,a\n\nx,y,1\nz,w,2\n").header == ["q", "a"]


def test_commas_in_a_single_column_are_punctuation():
    table = table_of("question\nHello, who are you?\nWhy?\nWell, when?\nHow?\n")
    assert table.header == ["question"] and table.rows[0] == ["Hello, who are you?"]


def test_quotes_between_tabs_may_be_plain_text():
    assert table_of('a\tb\n"Big pipe\t5"x\n', "a.tsv").rows == [['"Big pipe', '5"x']]


def test_an_unclosed_quote_is_refused_by_its_line():
    with pytest.raises(Unreadable, match="line 3 is never closed"):
        table_of('a,b\n1,2\n3,"four\n5,6\n')


def test_a_stray_cell_in_the_far_corner_is_refused_by_its_sheet(refusal):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file := BytesIO())
    assert "sheet Sheet spans too many cells" in refusal("a.xlsx", file.getvalue()).message


def test_each_kind_of_value_has_one_spelling():
    moments = [date(2024, 3, 1), datetime(2024, 3, 1, 9, 30), time(9, 30), timedelta(hours=26)]
    cells = [0, False, 0.1 + 0.2, 4006381333931, "007", *moments]
    assert table_of(workbook(S=[list("abcdefghi"), cells])).rows == [
        [
            *("0", "FALSE", "0.3", "4006381333931", "007"),
            *("2024-03-01", "2024-03-01 09:30:00", "09:30:00", "26:00:00"),
        ]
    ]


def test_every_sheet_is_read_and_each_chunk_has_its_header_and_title(read):
    stock = [["Stock in May"], ["part", "count", "sold"], *[["bolt", 0, False]] * 80]
    *first, last = read("a.xlsx", workbook(Stock=stock, Staff=[["role"], ["clerk"]])).pieces
    assert len(first) > 2 and last.sheet == "Staff" and "clerk" in last.text
    for piece in first:
        assert (piece.sheet, piece.heading) == ("Stock", "Stock > Stock in May")
        assert "| part | count | sold |\n| bolt | 0 | FALSE |" in piece.text


FORMATTED = [  # value, number format, shown, exact
    (0.1549, "0%", "15%", "0.1549"),
    (1234.5, "[$£-809]#,##0.00", "£1,234.50", "1234.5"),
    (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$(5.00)", "-5"),
    (42, "00000", "00042", "42"),
    (4006381333931, "@", "4006381333931", "4006381333931"),
    (0.1234567890123456, "General", "0.123456789012346", "0.1234567890123456"),
    (0.00001, ";;;", "1e-05", "0.00001"),
    (1e30, "0.00", "1e+30", "1" + "0" * 30),
    ("n/a", "0.00", "n/a", "n/a"),
    (date(2024, 3, 1), "d mmm yyyy", "1 Mar 2024", "2024-03-01"),
    (date(2024, 3, 1), "mm-dd-yy", "2024-03-01", "2024-03-01"),
    (date(2024, 3, 1), '[$-411]ggge"年"m"月"d"日"', "2024-03-01", "2024-03-01"),
    (-1234.5, "#,##0.00;[Red]#,##0.00", "-1,234.50", "-1234.5"),
    (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)", "-1234.5"),
    (time(21, 30, 5), "h:mm AM/PM", "9:30 PM", "21:30:05"),
    (timedelta(hours=26, seconds=1.5), "[h]:mm", "26:00", "26:00:01.5"),
]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_a_document_has_numbers_as_shown_and_an_import_has_them_exact(read, epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    sheet = book.create_sheet("Second")
    sheet["AB3"] = "value"
    for row, (value, code, _, _) in enumerate(FORMATTED, 4):
        sheet.cell(row, 28, value).number_format = code
    book.save(file := BytesIO())
    lines = read("a.xlsx", file.getvalue()).text.split("\n")
    assert lines[3:] == [f"| {shown} |" for _, _, shown, _ in FORMATTED]
    assert table_of(file.getvalue()).rows == [[exact] for *_, exact in FORMATTED]
