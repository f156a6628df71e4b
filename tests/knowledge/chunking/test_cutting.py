import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from core.errors import TooLarge
from knowledge.chunking import ChunkingPolicy, Window, cut, embedded_text, lay_out, layout
from knowledge.chunking.blocks import Code, Grid, Heading, Place, Prose

ESTIMATE = Window(64)


def chunks(*blocks, window=ESTIMATE, **policy):
    policy = ChunkingPolicy(**policy)
    return cut(lay_out(blocks, policy), policy, window)


@pytest.fixture(scope="module")
def tokenizer_window(tmp_path_factory):
    """Its file asks for truncation and padding, as those of real models do."""
    tokenizer = Tokenizer(models.WordPiece({"?": 0, "a": 1, "##a": 2, "^": 3}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("^", 3), ("^", 3))
    tokenizer.enable_truncation(8)
    tokenizer.enable_padding(length=8)
    tokenizer.save(str(file := tmp_path_factory.mktemp("model") / "tokenizer.json"))
    return Window(40, file)


def test_tokens_are_counted_as_the_model_counts_them(tokenizer_window):
    assert [tokenizer_window.count("a " * words) for words in (1, 30)] == [3, 32]


WORDS = ["a", "aaaaaaa", " ", " ", ". A", "\n", "\n\n", "。", "語", "|", "😀", "\0", "x" * 150]
texts = st.lists(st.sampled_from(WORDS), max_size=60).map("".join)
blocks = st.one_of(
    st.builds(Prose, texts),
    st.builds(Code, texts),
    st.builds(Heading, st.integers(1, 7), texts),
    st.builds(Place, st.integers(1, 3)),
    st.builds(Grid, st.lists(st.lists(texts, max_size=3), max_size=4)),
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(document=st.lists(blocks, max_size=6), estimated=st.booleans())
def test_chunks_fit_the_window_and_cover_the_text_once(tokenizer_window, document, estimated):
    window = Window(32) if estimated else tokenizer_window
    laid_out = lay_out(document, ChunkingPolicy())
    text, done = laid_out.text, 0
    for piece in cut(laid_out, ChunkingPolicy(), window):
        assert window.count(embedded_text(piece.heading, piece.text)) <= window.max_tokens
        assert done <= piece.start < piece.end and not text[done : piece.start].strip()
        assert piece.text.endswith(text[piece.start : piece.end])
        done = piece.end
    assert not text[done:].strip() and "\0" not in text


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Lee paid 3.5 euros, e.g. For tea.\n",
        "the flow is steady,\nand thin . ",
        "员工每年有二十八天假期。",
        "「休暇は、年に二十日です。」",
    ],
)
def test_chunks_end_with_a_sentence(sentence):
    pieces = chunks(Prose(sentence * 30))
    assert len(pieces) > 3
    assert all(not piece.text.replace(sentence.strip(), "").strip() for piece in pieces)


def test_chunks_follow_headings_as_deep_as_the_policy_says():
    document = [Heading(1, "A"), Heading(2, "B"), Prose("b"), Heading(2, "C"), Prose("c")]
    document += [Heading(1, "D"), Prose("d")]
    assert [piece.heading for piece in chunks(*document)] == ["A > B", "A > C", "D"]
    assert [piece.heading for piece in chunks(*document, heading_depth=1)] == ["A", "D"]
    assert len(chunks(*document, heading_depth=0)) == 1


def test_the_smaller_of_policy_and_window_decides():
    text = Prose("one two " * 200)
    assert chunks(text, window=Window(8192), max_tokens=64) == chunks(text, max_tokens=8192)


def test_rows_stay_whole_below_their_header():
    rows = [[f"p{number}", "Big. Red"] for number in range(40)]
    pieces = chunks(Grid([["part", "note"], *rows]))
    assert len(pieces) > 3 and all(piece.text.startswith("| part | note |\n") for piece in pieces)
    found = [line for piece in pieces for line in piece.text.split("\n")[1:]]
    assert found == [f"| {part} | {note} |" for part, note in rows]


def test_a_very_wide_table_names_each_value():
    table = Grid([[f"column {number}" for number in range(60)], [str(n * 2) for n in range(60)]])
    assert any("column 59: 118" in piece.text for piece in chunks(table))


@pytest.mark.parametrize("unit", ["x", "語", "word ", "Short one. ", "a\n"])
def test_ten_times_the_text_is_ten_times_the_tokenizing(unit):
    def work(repeats):
        seen = []

        class Counting(Window):
            def _token_starts(self, text):
                seen.append(len(text))
                return super()._token_starts(text)

        chunks(Prose(unit * repeats), window=Counting(64))
        return sum(seen)

    assert work(20_000 // len(unit)) < 12 * work(2_000 // len(unit))


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(layout, "MAX_TEXT_CHARS", 100)
    with pytest.raises(TooLarge, match="more than 100 characters"):
        chunks(Grid([["cell"]] * 50))


def test_a_misspelt_key_is_refused_by_name():
    with pytest.raises(ValidationError, match="max_token\n"):
        ChunkingPolicy.model_validate({"max_token": 100})
