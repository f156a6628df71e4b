from io import BytesIO
from zipfile import ZipFile

import docx
import pptx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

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
