"""Text and values that file formats are known to damage."""

from hypothesis import strategies as st

AWKWARD = [
    *" \t\n\r#:-|>'\"\\%&*!?[{,=~\x1b\x7f\x85\xa0\u2028\u2029\ufeff\uffff\u200d😀é",
    *["\n", "\r\n", " \n", "\n ", "\n\n", "---", "...", "<<", ": ", " #", "word ", "long " * 20],
    *["no", "null", "True", "1e3", "0x1F", "1_000", ".inf", "2026-01-31", "2026-01-31T10:00:00Z"],
]
TEXTS = st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join) | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=20
)
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
