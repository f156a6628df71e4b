"""Cuts text into the terms that BM25 counts. A change here needs every posting written anew."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.db import connection

# Thai, Lao, Burmese, Khmer, kana, Han, and Hangul, whose particles cling to its words.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"  # \w lacks Indic vowel signs
_TOKEN = re.compile(f"([{_UNSPACED}]+)|({_LETTER}+(?:[-_./\u2010-\u2013\u2212]{_LETTER}+)*)")
_JOINER = re.compile("[-_./\u2010-\u2013\u2212]")
_DIGITS_OR_NOT = re.compile(r"\d+|\D+")
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u200b-\u200d]")  # accents
_CODE = re.compile(r"(?=.*\d)(?:\D.{2,}|.{5,})")  # m12 and 40417, but neither 2024 nor 10th
_LITERAL = "="  # marks a term that is matched as it is written, with no stemming


def count_terms(texts: Sequence[str]) -> list[Counter[int]]:
    counts = [Counter(words_in(text, indexing=True)) for text in texts]
    terms = _terms(set(chain.from_iterable(counts)))
    counted: list[Counter[int]] = [Counter() for _ in texts]
    for words, into in zip(counts, counted, strict=True):
        for word, frequency in words.items():
            if word in terms:
                into[terms[word]] += frequency
    return counted


def query_terms(query: str) -> dict[int, bool]:
    """Each term, in order, and whether it is literal: a code, or a piece of an unspaced word."""
    words = list(words_in(query, indexing=False))
    terms = _terms(set(words))
    return {terms[word]: word.startswith(_LITERAL) for word in words if word in terms}


def words_in(text: str, *, indexing: bool) -> Iterator[str]:
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text)).casefold()
    for unspaced, compound in _TOKEN.findall(unicodedata.normalize("NFC", plain)):
        if compound.isalpha():
            yield compound
        elif compound:
            yield from _parts(compound, indexing=indexing)
        else:
            yield from (_LITERAL + unspaced[at : at + 2] for at in range(len(unspaced) - 1))
            if indexing or len(unspaced) == 1:
                yield from (_LITERAL + character for character in unspaced)


def _parts(compound: str, *, indexing: bool) -> Iterator[str]:
    """XR-200b gives xr, 200 and b, and the code xr200b, which any other spelling gives too."""
    for part in _JOINER.split(compound):
        yield from _DIGITS_OR_NOT.findall(part)
    inner = [*compound.split("/"), *compound.split(".")] if indexing else []  # xr-200b.pdf
    for spelling in dict.fromkeys([compound, *inner]):
        if _CODE.fullmatch(code := _JOINER.sub("", spelling)):
            yield _LITERAL + code


def _terms(words: Iterable[str]) -> dict[str, int]:
    """The term of each word that is not an English stop word. PostgreSQL finds the stems."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT word, CASE WHEN starts_with(word, %s) THEN word
                            ELSE (ts_lexize('english_stem', word))[1] END
               FROM unnest(%s::text[]) word""",
            [_LITERAL, list(words)],
        )
        return {word: _hashed(stem) for word, stem in cursor.fetchall() if stem}


def _hashed(stem: str) -> int:
    digest = hashlib.blake2b(stem.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
