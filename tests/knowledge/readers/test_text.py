import json
from email.message import EmailMessage

import pytest

from knowledge.readers.decoding import text_of
from knowledge.readers.source import Source

SAMPLES = [
    ("cp1252", "Café crème;15,50 €\nThé à la menthe;3,20 €"),
    ("cp1252", "Le thé était très chaud à Köln."),
    ("cp1251", "имя; город\n Иван; Москва"),
    ("cp932", "名前,住所\n田中,東京"),
    ("gb18030", "姓名,城市\n张三,北京\n李四,上海"),
    ("cp949", "이름,도시\n김철수,서울"),
]


@pytest.mark.parametrize(("legacy", "text"), SAMPLES)
@pytest.mark.parametrize("rows", [3, 3000])
def test_text_is_read_in_the_encodings_that_people_have(legacy, text, rows):
    text = "id,value\n" + f"{text}\n" * rows
    for encoding in (legacy, "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        assert text_of(Source("a.txt", text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["Müller", "bolt,€5", "plain\n" * 50_000 + "Köln"], ids=len)
def test_utf8_with_a_single_letter_beyond_ascii_is_read_rightly(text):
    assert text_of(Source("a.txt", text.encode())) == text


@pytest.mark.parametrize(
    "text", ["£5", "5€", "°C", "a,b\n£5,€6", "L'été\n" * 3, "São Paulo, ação\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tiny_file_thick_with_symbols_or_accents_is_read_rightly(text, encoding):
    assert text_of(Source("a.txt", text.encode(encoding))) == text


@pytest.mark.parametrize("value", ["£5.00", "5,00 €", "9°C", "Año", "naïve"])
@pytest.mark.parametrize("rows", [2, 30])
def test_a_western_file_with_one_kind_of_sign_is_read_rightly(value, rows):
    text = "id,at,value\n" + "".join(f"{n},2026-07-05T22:59:00Z,{value}\n" for n in range(rows))
    assert text_of(Source("a.csv", text.encode("cp1252"))) == text


def test_a_log_loses_its_colours(read):
    assert read("a.log", "\x1b[1;31mfailed\x1b[0m twice\r\n").text == "failed twice"


def test_the_list_of_encodings_can_be_changed(read):
    text = "Příliš žluťoučký kůň"
    assert read("a.txt", text.encode("cp1250"), encodings=["windows-1250"]).text == text


def test_markdown_has_headings_but_not_inside_code(read):
    source = "---\ntitle: x\n---\nSetup\n=====\r\n\n```sh\n# not one\n```\n## Ports\n"
    prepared = read("a.md", source + "a|b\n-|-\n1|**2**\n\n[docs]: /docs")
    assert [piece.heading for piece in prepared.pieces] == ["", "Setup", "Setup > Ports"]
    assert prepared.text.endswith("| a | b |\n| 1 | **2** |\n\n[docs]: /docs")


def test_json_keeps_its_numbers_and_shows_its_letters(read):
    source = json.dumps({"name": "café 😀", "path": "c:\\u0041"})[:-1] + ', "n": 1.10}'
    assert read("a.json", source).text == '{"name": "café 😀", "path": "c:\\\\u0041", "n": 1.10}'


def test_code_is_cut_between_lines_and_keeps_its_indentation(read):
    pieces = read("a.py", "    total = add(total, 1)  # Sum. Then go on\n" * 60).pieces
    lines = [line for piece in pieces for line in piece.text.split("\n")]
    assert len(pieces) > 1 and lines == ["    total = add(total, 1)  # Sum. Then go on"] * 60


def test_a_page_gives_its_words_and_tables_without_its_machinery(read):
    page = """<meta charset="iso-8859-2"><title>Łódź</title><style>p{}</style><nav>Home</nav>
      <table><tr><td><h2>Fa<b>res</b></h2><script>track()</script><!-- hidden -->
      <p>One&nbsp;<i>way</i>,
         only.<ul><li><p>Adults<li>Children</ul>
      <table><tr><th>Zone<th>Fare<tr><td rowspan=2>A<td>3<tr><td>4</table></table>"""
    assert read("a.html", page.encode("iso-8859-2")).text == (
        "# Łódź\n\n## Fares\n\nOne way, only.\n\n- Adults\n\n- Children\n\n"
        "| Zone | Fare |\n| A | 3 |\n| A | 4 |"
    )


def test_a_page_that_never_closes_its_tags_is_read_to_the_end(read):
    assert read("a.htm", "<span>x " * 3000 + "end").text.endswith("x end")


def mail(subject, body, **options):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "desk@example.org"
    message.set_content(body, **options)
    return message


def test_an_email_gives_one_body_and_its_attachments(read):
    message = mail("Größen", "Open this in a browser.")
    message.add_alternative("<p>Sizes <b>below</b></p>", subtype="html", cte="base64")
    message.add_attachment(b"size;count\nM;3\n", "text", "csv", filename="sizes.csv")
    message.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="broken.pdf")
    message.add_attachment(mail("Earlier", "会議は明日です。", charset="iso-2022-jp"))
    prepared = read("a.eml", message.as_bytes())
    assert prepared.text.startswith("# Größen\n\nFrom: desk@example.org\n\nSizes below\n\n# Att")
    found = {piece.heading: piece.text for piece in prepared.pieces}
    assert "| M | 3 |" in found["Attachment: sizes.csv"]
    assert "会議は明日です。" in found["Attachment: unnamed.eml > Earlier"]
    [warning] = prepared.warnings
    assert "broken.pdf was not read. The file is damaged" in warning.message


def test_emails_within_emails_end_with_a_warning(read):
    message = mail("Innermost", "Too deep.")
    for _ in range(7):
        inner, message = message, mail("Forward", "See below.")
        message.add_attachment(inner)
    prepared = read("a.eml", message.as_bytes())
    assert "Too deep" not in prepared.text and "too many" in prepared.warnings[0].message


def test_an_encoding_that_is_only_mentioned_or_wrongly_claimed_is_not_used(read):
    text = "The staff get their leave in the summer. " * 5 + "Le thé était très chaud à Köln."
    code = f'open(path, encoding="cp1252")  # {text}'
    assert read("a.py", code).text == code
    assert read("a.html", f'<meta charset="utf-8"><p>{text}'.encode("cp1252")).text == text


@pytest.mark.parametrize(
    "rest",
    [
        'From: "\nTo: "a" <a@>, <\nCc: :;@\nDate: never\n\nSee you.',
        "Content-Type: multipart/mixed; boundary=b\n\nSee you.",
        "Content-Type: multipart/alternative; boundary=b\n\n"
        "--b\n\nSee you.\n--b\nContent-Type: text/html\n\n\n--b--\n",
    ],
)
def test_a_flawed_email_keeps_its_body(read, rest):
    assert read("a.eml", f"Subject: Lunch\n{rest}").text.endswith("See you.")


def test_an_attachment_is_read_in_the_encoding_that_it_is_labelled_with(read):
    message, text = mail("Urlop", "Attached."), "Pracownicy mają dwadzieścia osiem dni, łącznie."
    message.add_attachment(text, charset="windows-1250", filename="a.txt")
    assert read("a.eml", message.as_bytes()).text.endswith(text)
