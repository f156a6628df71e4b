from hypothesis import given, settings
from hypothesis import strategies as st

from agents.history.columns import Fold, side_by_side
from agents.history.words import compare_words

texts = st.text("ab .\n\t語é", max_size=40)


def of_kind(kind, pieces):
    return [piece.text for piece in pieces if piece.kind == kind]


def spelled(pieces, without):
    return "".join(piece.text for piece in pieces if piece.kind != without)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts, texts)
def test_the_pieces_spell_both_texts(before, after):
    pieces = compare_words(before, after)
    assert (spelled(pieces, "added"), spelled(pieces, "removed")) == (before, after)


def test_only_the_words_that_changed_are_marked():
    pieces = compare_words(
        "Be brief and polite. 在庫を答える", "Be very brief and kind. 価格を答える"
    )
    assert of_kind("removed", pieces) == ["polite", "在庫"]
    assert of_kind("added", pieces) == ["very ", "kind", "価格"]


def test_a_long_prompt_keeps_its_small_edits_and_folds_the_rest():
    before = "".join(f"Rule {n} holds here.\n" for n in range(5000))
    pieces = compare_words(before, before.replace(" 3 holds", " 3 bends").replace("4990", "last"))
    assert of_kind("added", pieces) == ["bends ", "last "]
    rows = side_by_side(pieces)
    assert len(rows) < 20 and any(isinstance(row, Fold) for row in rows)


def test_a_stretch_too_long_to_match_is_replaced_whole():
    middle = " word" * 20_000
    pieces = compare_words(f"Keep one{middle} two end", f"Keep three{middle} four end")
    assert [piece.kind for piece in pieces] == ["same", "removed", "added", "same"]
