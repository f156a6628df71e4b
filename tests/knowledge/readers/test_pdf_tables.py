from io import BytesIO

import pypdfium2
import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from knowledge.chunking.blocks import Grid, Prose
from knowledge.readers import formats
from knowledge.readers.source import Source

HEADER = ["Part", "Name", "Material", "Price"]
LONG = "A nut for the main bearing of the pump, whose name takes three lines of its cell"
BORDERS = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "inner grid": [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")],
    "row lines": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "column lines": [
        ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black"),
        ("BOX", (0, 0), (-1, 0), 0.5, "black"),
    ],
    "none": [],
}


def parts(count):
    return [
        [f"XK-{n}", LONG if n % 4 == 1 else "Hex bolt", "" if n % 3 == 2 else "steel", f"{n}.50"]
        for n in range(count)
    ]


def table(rows, style, **options):
    cells = [[Paragraph(cell) if cell == LONG else cell for cell in row] for row in rows]
    style = [*style, ("ALIGN", (3, 1), (3, -1), "RIGHT")]
    return Table(cells, colWidths=[70, 170, 80, 90], style=style, **options)


def document(*flow):
    def margins(canvas, _):
        canvas.drawString(70, 810, "Price list")
        canvas.drawString(70, 30, f"Page {canvas.getPageNumber()}")

    SimpleDocTemplate(file := BytesIO()).build([*flow], onFirstPage=margins, onLaterPages=margins)
    return file.getvalue()


def drawn(rows, xs, turned=False):
    canvas = Canvas(file := BytesIO(), pagesize=(800, 800))
    if turned:
        canvas.setPageRotation(90)
        canvas.transform(0, 1, -1, 0, 800, 0)
    for number, row in enumerate(rows):
        for x, cell in zip(xs, row, strict=True):
            canvas.drawString(x, 700 - number * 14, cell)
    canvas.save()
    return file.getvalue()


def blocks(content, kind):
    return [block for block in formats.read(Source("a.pdf", content)) if isinstance(block, kind)]


def grids(content):
    return [grid.rows for grid in blocks(content, Grid)]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("borders", BORDERS)
def test_a_table_keeps_its_cells_and_its_place_in_the_text(read, borders, align):
    rows = [HEADER, *parts(7)]
    style = [*BORDERS[borders], ("VALIGN", (0, 0), (-1, -1), align)]
    before, after = (
        Paragraph(f"{word} the table runs a line. " * 3) for word in ("Above", "Below")
    )
    content = document(before, table(rows, style), after)
    assert grids(content) == [rows]
    text = read("a.pdf", content).text
    assert text.rindex("Above") < text.index("| Part |") < text.index("Below")


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("borders", ["grid", "none"])
def test_each_chunk_of_a_table_over_several_pages_has_the_header_once(read, borders, repeated):
    content = document(table([HEADER, *parts(70)], BORDERS[borders], repeatRows=repeated))
    assert [row for grid in grids(content) for row in grid[1:]] == parts(70)
    pieces = [piece for piece in read("a.pdf", content).pieces if "XK-" in piece.text]
    assert {piece.page for piece in pieces} == {1, 2, 3}
    assert all(piece.text.count("| Part | Name | Material | Price |") == 1 for piece in pieces)


@pytest.mark.parametrize("new", ["page", "caption"])
def test_the_next_table_keeps_its_own_header(new):
    first, second = [HEADER, *parts(4)], [["Tool", "Use", "Shelf", "Count"], *parts(4)]
    top = Spacer(0, 560 if new == "caption" else 0)
    between = [PageBreak(), *[Paragraph("Tools", ParagraphStyle("plain"))] * (new == "caption")]
    content = document(top, table(first, BORDERS["grid"]), *between, table(second, BORDERS["grid"]))
    assert grids(content) == [first, second]


def test_a_merged_cell_is_in_each_of_its_places_and_a_title_is_no_header():
    rows = [["Fares", "", "", ""], ["Zone", "Day", "Adult", "Child"]]
    rows += [["A", "Mon", "free", ""], ["", "Tue", "4", "2"]]
    spans = [("SPAN", *ends) for ends in [((0, 0), (3, 0)), ((0, 2), (0, 3)), ((2, 2), (3, 2))]]
    assert grids(document(table(rows, BORDERS["grid"] + spans))) == [
        [rows[1], ["A", "Mon", "free", "free"], ["A", "Tue", "4", "2"]]
    ]


@pytest.mark.parametrize("corner", ["Region", ""])
def test_a_header_of_two_tiers_names_each_column_in_full(corner):
    rows = [[corner, "2024", "", "Total"], ["", "H1", "H2", ""], ["North", "1", "2", "3"]]
    spans = [((1, 0), (2, 0)), ((3, 0), (3, 1)), *[((0, 0), (0, 1))] * bool(corner)]
    style = BORDERS["grid"] + [("SPAN", *ends) for ends in spans]
    assert grids(document(table(rows, style))) == [
        [[corner, "2024 H1", "2024 H2", "Total"], rows[2]]
    ]


@pytest.mark.parametrize("names", ["LEFT", "CENTER", "RIGHT"])
@pytest.mark.parametrize("values", ["LEFT", "CENTER", "RIGHT"])
def test_values_stay_under_their_names_however_each_is_aligned(names, values):
    rows = [["Zone", "Day", "Fare"], ["A", "Mon", "3"], ["B", "Tue", "4"], ["C", "Wed", "5"]]
    style = [("ALIGN", (0, 0), (-1, 0), names), ("ALIGN", (0, 1), (-1, -1), values)]
    assert grids(document(Table(rows, colWidths=[140] * 3, style=style))) == [rows]


def test_a_statement_keeps_its_years_above_the_label_of_its_first_part():
    rows = [["", "2023", "2024"], ["Assets", "", ""], ["Current:", "", ""]]
    rows += [["Cash", "1,200", "1,450"], ["Stock", "300", "(20)"], ["Total", "1,500", "1,430"]]
    assert grids(drawn(rows, [50, 250, 350])) == [rows]


def test_a_sparse_page_that_is_drawn_letter_by_letter_is_read_across():
    """As a browser prints a wide table."""
    rows = [["Part", "Price"], *([f"XK{n}", f"{n}.50"] for n in range(20))]
    canvas = Canvas(file := BytesIO())
    for number, row in enumerate(rows):
        for x, cell in zip([50, 500], row, strict=True):
            for at, letter in enumerate(cell):
                canvas.drawString(x + canvas.stringWidth(cell[:at]), 700 - number * 14, letter)
    canvas.save()
    assert grids(file.getvalue()) == [rows]


def test_a_table_is_found_on_a_turned_page_and_in_a_page_placed_within_another():
    rows = [["Zone", "Fare"], ["A", "3"], ["B", "4"]]
    assert grids(drawn(rows, [50, 150], turned=True)) == [rows]
    rows = [HEADER, *parts(1)]  # too short to be found without its rules
    inner = pypdfium2.PdfDocument(document(table(rows, BORDERS["grid"])))
    outer = pypdfium2.PdfDocument.new()
    form = inner.page_as_xobject(0, outer).as_pageobject()
    form.transform(pypdfium2.PdfMatrix().scale(0.8, 0.8).translate(100, 50))
    page = outer.new_page(600, 850)
    page.insert_obj(form)
    page.gen_content()
    outer.save(file := BytesIO())
    assert grids(file.getvalue()) == [rows]


def test_columns_of_prose_drawn_row_by_row_are_read_one_after_the_other():
    left = ["The pump must be primed", "before it is used, or", "its seals will run dry."]
    right = ["The valve opens to the", "left, and is closed by", "hand at the day's end."]
    [prose] = blocks(drawn(zip(left, right, strict=True), [50, 320]), Prose)
    assert prose.text.split("\n") == left + right


@pytest.mark.parametrize("marks", ["---", ["1.", "2.", "10."], ["(a)", "(b)", "(iv)"], "123"])
def test_a_list_is_no_table(marks):
    [prose] = blocks(drawn([(mark, "Drain it") for mark in marks], [50, 90]), Prose)
    assert prose.text.split() == [word for mark in marks for word in (mark, "Drain", "it")]
