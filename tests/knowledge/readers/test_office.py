from copy import deepcopy
from io import BytesIO
from zipfile import ZipFile

import docx
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree

W = nsdecls("w")
COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_word_keeps_headings_tables_and_margins_in_order(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Internal"
    document.sections[0].footer.paragraphs[0].text = "Form 7"
    document.add_heading("Leave", 1)
    local = document.styles.add_style("Kapitel", 1)
    local.base_style = document.styles["Heading 2"]
    document.add_paragraph("Days", local)
    table = document.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Sales"
    for (row, column), text in {(0, 0): "Team", (0, 1): "Days", (1, 1): "28", (2, 1): "0"}.items():
        table.cell(row, column).text = text
    prepared = read("a.DOCX", saved(document))
    assert prepared.text == (
        "Internal\n\n# Leave\n\n## Days\n\n| Team | Days |\n| Sales | 28 |\n| Sales | 0 |\n\nForm 7"
    )
    assert [piece.heading for piece in prepared.pieces] == ["", "Leave > Days", ""]


def test_word_gives_text_boxes_once_with_footnotes_and_accepted_changes(read):
    document = docx.Document()
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    document.element.body.insert(
        0,
        parse_xml(
            f"""<w:sdt {W} {COMPATIBILITY}><w:sdtContent><w:p>
              <w:del><w:r><w:delText>Old</w:delText></w:r></w:del><w:ins>{run("New")}</w:ins>
              <w:r><w:footnoteReference w:id="2"/><mc:AlternateContent>
                <mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>
              </mc:AlternateContent></w:r>
            </w:p></w:sdtContent></w:sdt>"""
        ),
    )
    note = f'<w:footnote w:id="2"><w:p>{run("Since May")}</w:p></w:footnote>'
    notes = f"<w:footnotes {W}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert read("a.docx", saved(document)).text == "New[^2]\n\nBoxed\n\n[^2]: Since May"


def test_a_word_file_under_the_old_suffix_is_read(read):
    document = docx.Document()
    document.add_paragraph("Renamed.")
    assert read("a.doc", saved(document)).text == "Renamed."


def test_slides_keep_groups_tables_notes_and_their_number(read):
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 6))
    first.shapes.title.text = "Plan"
    inner = first.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    table = second.shapes.add_table(2, 1, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(1, 0).text = "Cost", "12"
    assert [(p.page, p.heading, p.text) for p in read("a.pptx", saved(deck)).pieces] == [
        (1, "Plan", "# Plan\n\nGrouped\n\nNotes: Speak slowly"),
        (2, "", "| Cost |\n| 12 |"),
    ]


def rewritten(content, replacements):
    with ZipFile(BytesIO(content)) as package, ZipFile(file := BytesIO(), "w") as copy:
        for name in package.namelist():
            part = package.read(name)
            for old, new in replacements.items():
                part = part.replace(old.encode(), new.encode())
            copy.writestr(name, part)
    return file.getvalue()


def test_word_is_read_in_strict_form_and_with_a_link_to_nothing(read):
    document = docx.Document()
    document.add_heading("Leave", 1)
    usual, iso = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    strict = {
        f"{usual}/wordprocessingml/2006/": f"{iso}/wordprocessingml/",
        f"{usual}/officeDocument/2006/": f"{iso}/officeDocument/",
    }
    link = f'<Relationship Id="x" Type="{RELATIONSHIP_TYPE.IMAGE}" Target="../NULL"/>'
    for change in (strict, {"</Relationships>": f"{link}</Relationships>"}):
        assert read("a.docx", rewritten(saved(document), change)).text == "# Leave"


TIERED = [["Sales", "", ""], ["Region", "2024", ""], ["", "H1", "H2"], ["North", "1", "2"]]


def merged_table(suffix):
    if suffix == "html":
        head = "<tr><td colspan=3>Sales<tr><th rowspan=2>Region<th colspan=2>2024<tr><th>H1<th>H2"
        return f"<table>{head}<tr><td>North<td>1<td>2</table>"
    if suffix == "docx":
        table = (file := docx.Document()).add_table(4, 3)
    else:
        file = pptx.Presentation()
        shapes = file.slides.add_slide(file.slide_layouts[6]).shapes
        table = shapes.add_table(4, 3, 0, 0, 900, 900).table
    for start, end in [((0, 0), (0, 2)), ((1, 0), (2, 0)), ((1, 1), (1, 2))]:
        table.cell(*start).merge(table.cell(*end))
    for row, cells in enumerate(TIERED):
        for column, text in enumerate(cells):
            if text:
                table.cell(row, column).text = text
    return saved(file)


@pytest.mark.parametrize("suffix", ["docx", "pptx", "html"])
def test_a_tables_title_is_no_header_and_two_tiers_of_names_are_one(read, suffix):
    text = read(f"a.{suffix}", merged_table(suffix)).text
    assert text == "Sales\n\n| Region | 2024 H1 | 2024 H2 |\n| North | 1 | 2 |"


def test_values_below_a_name_that_spans_them_stay_out_of_the_header(read):
    page = "<table><tr><td><th colspan=2>2024<tr><td>Sales<td>$<td>9<tr><td>Costs<td>$<td>7</table>"
    assert read("a.html", page).text == "|  | 2024 |  |\n| Sales | $ | 9 |\n| Costs | $ | 7 |"


def test_a_power_does_not_join_its_number(read):
    paragraph = (document := docx.Document()).add_paragraph()
    for text in ["10", "^1", "^2", " m", "^2", " on the 3", "^rd"]:
        paragraph.add_run(text.lstrip("^")).font.superscript = text.startswith("^")
    page = "10<sup>12</sup> m<sup>2</sup> on the 3<sup>rd</sup>"
    texts = {read("a.docx", saved(document)).text, read("a.html", page).text}
    assert texts == {"10^12 m2 on the 3rd"}


def test_a_slides_box_that_holds_an_equation_keeps_its_words(read):
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    box.text = "Flow rises with"
    versions = etree.fromstring(
        '<AlternateContent xmlns="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        '<Choice Requires="a14"/><Fallback/></AlternateContent>'
    )
    box.element.addnext(versions)
    versions[1].append(deepcopy(box.element))
    versions[0].append(box.element)
    assert read("a.pptx", saved(deck)).text == "Flow rises with"
