import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import AppError, TooLarge
from evals.scoring.outcome import Outcome
from evals.scoring.scorers import score
from evals.shapes import CaseShape
from evals.suites.files import export, records
from evals.suites.files.reading import read_cases
from evals.suites.services import MAX_CASES, columns_of

CAFE = [
    {"input": "Où est le café?", "expected": {"answer": "Là", "tools": ["map", "hours"]}},
    {"input": "Two and two?", "expected": {"answer": "4", "tools": []}},
]


def reading_of(content, name="cases.csv", **chosen):
    return read_cases(name, io.BytesIO(getattr(content, "encode", lambda: content)()), chosen)


def cases_in(content, name="cases.csv", **chosen):
    reading = reading_of(content, name, **chosen)
    reading.require_sound()
    return [{k: v for k, v in columns_of(case).items() if v} for case in reading.cases]


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'question,answer,tools\nOù est le café?,Là,"map, hours"\nTwo and two?,4,none\n'),
        (
            "A.CSV",
            "Our cases;;\r\n;;\r\nQUESTION;Expected Output;Expected tools\r\n"
            "Où est le café?;Là;map | hours\r\n;;\r\nTwo and two?;4;[]\r\n".encode("cp1252"),
        ),
        (
            "a.txt",
            "Input\tground_truth\tTools\nOù est le café?\tLà\t['map', 'hours']\n"
            "Two and two?\t4\tNone".encode("utf-16"),
        ),
        ("a.jsonl", "\ufeff" + jsonl(*CAFE).replace("\n", "\r\n\r\n")),
        ("a.jsonl", "// Ours\n" + jsonl(*CAFE).replace("answer", "Answer")),
        ("a.json", json.dumps(CAFE, indent=2)),
        ("no-suffix", json.dumps({"data": CAFE})),
        (
            "a.jsonl",
            jsonl(
                {"Question": "Où est le café?", "ideal": ["Là"], "tools": "map;hours"},
                {"item": {"input": {"text": "Two and two?"}, "expectedOutput": 4, "tools": []}},
            ),
        ),
        (
            "a.xlsx",
            workbook(
                About=[["Written in spring"], ["for the desk"]],
                Places=[["Question", "Answer", "Tools"], ["Où est le café?", "Là", "map\nhours"]],
                Sums=[[], [None, "input", "expected", "tools"], [None, "Two and two?", 4, "none"]],
            ),
        ),
    ],
    ids=range(9),
)
def test_the_same_cases_are_read_however_they_were_saved(name, content):
    assert cases_in(content, name) == CAFE


def test_other_columns_are_metadata_and_a_person_may_say_otherwise():
    table = "id,Frage,output,expected,tools\n7,Wie viel?,five,4,\n"
    assert "“Frage”" in reading_of(table).problems[0]
    metadata = {"id": "7", "output": "five"}
    case = {"input": "Wie viel?", "expected": {"answer": "4"}, "metadata": metadata}
    assert cases_in(table, Frage="input") == [case]
    assert [note.code for note in reading_of(table, Frage="input").notes] == ["column_passed_over"]
    chosen = {"Frage": "input", "id": "name", "output": "answer", "expected": "ignore"}
    assert cases_in(table, **chosen) == [
        {"name": "7", "input": "Wie viel?", "expected": {"answer": "five"}}
    ]


def test_worked_solutions_and_conversations():
    rules = {"role": "system", "content": "Be brief."}
    said = [("user", "Hi"), ("assistant", "Hello"), ("user", "Stock?"), ("assistant", "37")]
    messages = [rules, *({"role": role, "content": text} for role, text in said)]
    file = jsonl(
        {"question": "Eggs?", "answer": "9 * 2 = 18\n#### 18"},
        {"messages": messages, "tools": [{"type": "function", "function": {"name": "stock"}}]},
        {"input": [rules], "ideal": ["a", "b"]},
        {"turns": ["One", "Two"]},
    )
    worked, chat, system_only, turns = cases_in(file, "a.jsonl")
    assert worked["expected"] == {"answer": "18"}
    assert chat["input"] == [{"role": role, "text": text} for role, text in said[:-1]]
    assert chat["expected"] == {"answer": "37"} and chat["metadata"]["other_messages"] == [rules]
    assert (system_only["input"], system_only["expected"]) == ("Be brief.", {"answer": "a"})
    assert [line["text"] for line in turns["input"]] == ["One", "Two"]


@pytest.mark.parametrize(
    ("assertions", "passes", "fails"),
    [
        (["Paris"], "Paris", "In Paris"),
        (["Note: {{city}}"], "Note: Paris", "Paris"),
        (["icontains:bonjour", "contains-all: a, b"], "Bonjour a", "Bonjour"),
        (["contains-any:x,y", "not-icontains:sorry"], "So\ny", "y, SORRY"),
        (["starts-with:1.", r"regex:\d{3}$"], "1. 200", "12 200"),
        (["is-json"], "[1]", "one"),
    ],
)
def test_promptfoo_assertions_score_as_they_say(assertions, passes, fails):
    header = ["city", "tone", "__description", *(f"__expected{n}" for n in range(len(assertions)))]
    csv.writer(file := io.StringIO()).writerows([header, ["Paris", "dry", "one", *assertions]])
    (case,) = reading_of(file.getvalue()).cases
    assert (case.name, case.input) == ("one", "city: Paris\ntone: dry")
    assert [score(case.expected, Outcome(t))["answer"].score for t in (passes, fails)] == [1, 0]


def test_an_assertion_that_is_code_is_kept_and_said_to_be_unchecked():
    reading = reading_of("q,__expected\nHi,javascript:output.length < 9\n")
    assert reading.cases[0].metadata == {"unchecked_assertions": ["javascript:output.length < 9"]}
    assert [note.code for note in reading.notes] == ["assertion_not_checked"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", 'input,answer\n"Two\nlines",1\n,2\n', "Line 4: It has no input"),
        ("a.csv", "input,answer\nA,1\nB,2\nC, or D,3\n", "Line 4: It has 3 cells"),
        ("a.csv", "input,regex\nA,(\n", "Line 2: expected.regex"),
        ("a.csv", "input,answer\n", "no cases"),
        ("a.jsonl", '{"input": "A"}\n\n{"input": "B"\n{"input": "C"}', "Line 3: This is not valid"),
        ("a.jsonl", '{"input": "A"}\n{"input": NaN}\n7', "Line 3: This must be an object"),
        ("a.jsonl", jsonl({"input": "A", "expected": {"answer": "", "tool": []}}), "expected.tool"),
        ("a.json", '[{"input": "A"}, {"input": "B", "json_schema": {"type": 1}}]', "Item 2"),
        ("a.xlsx", workbook(S=[["input", "answer"], ["A", 1], [None, 2]]), "Row 3 of “S”"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_by_line(name, content, said):
    with pytest.raises(AppError, match=said):
        cases_in(content, name)


def test_limits(monkeypatch):
    for name, row in (("a.csv", "input\n"), ("a.jsonl", '{"input": "A"}\n')):
        with pytest.raises(TooLarge, match="20,000"):
            reading_of(row * (MAX_CASES + 2), name)
    monkeypatch.setattr(records, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(TooLarge, match="1 MiB"):
        reading_of(b"x" * (2 << 20))


AWKWARD = ["=1+1", "'", "-", "none", "007", "json:1", "[1]", '{"answer":1}', "#### 4", "a, b", "@x"]
texts = st.lists(st.sampled_from([*AWKWARD, *' \n\r\t\xa0\u2028;"|é']), max_size=3).map("".join)
names = st.lists(texts.filter(bool), max_size=2)
lines = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant"]), "text": texts})
checks = dict.fromkeys(["tools", "agents", "sources", "forbidden_tools", "contains"], names)
checks |= {"answer": texts, "exact": texts, "json_schema": st.sampled_from([{}, {"type": "array"}])}
shapes = st.builds(
    CaseShape,
    name=texts,
    input=texts.filter(str.strip) | st.lists(lines, max_size=2).map(lambda x: [*x, {"text": "?"}]),
    expected=st.fixed_dictionaries({}, optional=checks),
    metadata=st.dictionaries(texts, texts | st.integers(), max_size=2),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(shapes, min_size=1, max_size=4))
def test_an_export_holds_no_formula_and_imports_unchanged(cases):
    stored = [columns_of(case) for case in cases]
    table = "".join(export.as_csv([stored]))
    assert not [c for row in csv.reader(io.StringIO(table)) for c in row if c[:1] in [*"=+-@\t\r"]]
    assert reading_of(table).cases == cases
    assert reading_of("".join(export.as_jsonl([stored])), "a.jsonl").cases == cases
