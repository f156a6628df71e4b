from io import BytesIO

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from knowledge.readers.limits import MAX_PAGES


def pdf(*pages, **options):
    canvas = Canvas(file := BytesIO(), **options)
    for page in pages:
        for draw in page:
            draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def words(*lines, x=50, y=700, size=10, font="Helvetica"):
    def draw(canvas):
        canvas.setFont(font, size)
        for number, line in enumerate(lines):
            canvas.drawString(x, y - number * size * 1.2, line)

    return draw


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20), 200)), 0, 0, 595, 842)


def test_columns_stay_apart_and_chunks_keep_their_page_and_heading(read):
    left = words("The pump must be", "primed before use.")
    right = words("The valve opens", "to the left.", x=320)
    first = [words("Manual", y=780, size=20), left, right]
    prepared = read("a.pdf", pdf(first, [], [words("Drain it in winter.")]))
    assert "be primed before use. The valve opens to" in " ".join(prepared.text.split())
    assert [(p.page, p.heading) for p in prepared.pieces] == [(1, "Manual"), (3, "Manual")]
    assert prepared.warnings == []


def test_a_hyphen_at_a_lines_end_stays_only_where_it_belongs(read):
    lines = ["A self-locking nut needs main-", "tenance, as does any self-", "locking XK-", "200."]
    text = read("a.pdf", pdf([words(*lines)])).text
    assert "maintenance, as does any self-locking XK-200." in text


def test_a_japanese_word_is_not_broken_at_a_lines_end(read):
    registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    page = [words("すべての社員には年次有給休", "暇があります。", font="HeiseiMin-W3")]
    assert "年次有給休暇" in read("a.pdf", pdf(page)).text


def test_an_arabic_word_whose_glyphs_carry_their_text_reads_forwards(read):
    word = "جميع"

    def glyphs(canvas):
        for position, letter in enumerate(reversed(word)):
            canvas.addLiteral(f"/Span <</ActualText <FEFF{ord(letter):04X}>>> BDC")
            canvas.drawString(50 + position * 6, 700, "abcd"[position])
            canvas.addLiteral("EMC")

    assert read("a.pdf", pdf([glyphs])).text == word


def test_what_was_typed_into_a_form_is_read(read):
    def field(canvas):
        canvas.acroForm.textfield(name="part", value="XK-200", x=120, y=695, height=20)

    assert read("a.pdf", pdf([words("Part:"), field])).text.split() == ["Part:", "XK-200"]


def test_a_copy_restriction_is_no_password(read, refusal):
    page = [words("Thirty days of leave.")]
    restricted = StandardEncryption("", "owner", canCopy=0)
    assert read("a.pdf", pdf(page, encrypt=restricted)).text == "Thirty days of leave."
    assert refusal("a.pdf", pdf(page, encrypt="secret")).code == "password_protected"


@pytest.mark.parametrize("stamp", ["", "Scanned at the front desk, page {}"])
def test_a_scan_is_refused_even_with_a_stamp(refusal, stamp):
    error = refusal("a.pdf", pdf(*([scan, words(stamp.format(number))] for number in (1, 2))))
    assert error.code == "needs_ocr" and "OCR" in error.message


def test_scanned_pages_among_others_are_named(read):
    prepared = read("a.pdf", pdf([scan], [words("Typed.")], *[[scan]] * 4, []))
    [warning] = prepared.warnings
    assert warning.message.startswith("Pages 1, 3 to 6 are scans") and prepared.text == "Typed."


def test_too_many_pages_are_refused(refusal):
    document = pypdfium2.PdfDocument.new()
    for _ in range(MAX_PAGES + 1):
        document.new_page(10, 10).close()
    document.save(file := BytesIO())
    assert "10,000 pages" in refusal("a.pdf", file.getvalue()).message
