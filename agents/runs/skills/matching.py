"""Finds the skills whose name or description shares words with a message. No model is asked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

from django.db import connection

from agents.spec import SkillSpec
from knowledge.search.terms import words_in

MESSAGE_END_CHARS = 4000  # of a longer message, only this much of each end is read
OPENING_CHARS = 500  # of the content, which stands in for a missing description
NAME_WEIGHT = 2

# Those for which PostgreSQL has both stems and common words.
LANGUAGES = [
    *("english", "spanish", "german", "french", "portuguese", "italian", "russian", "dutch"),
    *("swedish", "danish", "norwegian", "finnish", "hungarian", "turkish"),
]
# What any description might say: "Use this skill when the user asks for help with…".
_FILLER = re.compile(
    r"\b(?:us(?:e|ed|er|ers|ing)|skills?|ask(?:s|ed)?|helps?|questions?|wants?|needs?|whenever)\b"
)
_WORD = re.compile(r"\w+")
_SAYS_LITTLE = re.compile(r"\d+|\w|=[\u3041-\u309f]+")  # a number, a letter, Japanese endings

Word = tuple[str, str]  # with its language


def matching(skills: Sequence[SkillSpec], message: str) -> list[SkillSpec]:
    """The best first. A word counts for more in a name, and for less the more skills have it."""
    if not (skills and message.strip()):
        return []
    if len(message) > 2 * MESSAGE_END_CHARS:
        message = f"{message[:MESSAGE_END_CHARS]} {message[-MESSAGE_END_CHARS:]}"
    abouts = [(skill.description or skill.content[:OPENING_CHARS]).lower() for skill in skills]
    common = _common_words({word for about in abouts for word in _WORD.findall(about)})
    keys = [_keywords(s.name, about, common) for s, about in zip(skills, abouts, strict=True)]
    languages = {language for each in keys for _, language in each}
    said = set(product(set(words_in(message, indexing=True)), languages))
    stems = _stems(said.union(*keys))
    asked = {stems[word] for word in said if word in stems}
    shared = [
        {
            word: weight
            for (word, language), weight in each.items()
            if stems.get((word, language)) in asked
        }
        for each in keys
    ]
    holders = Counter(word for each in shared for word in each)
    scores = [sum(weight / holders[word] for word, weight in each.items()) for each in shared]
    ranked = sorted(zip(scores, skills, strict=True), key=lambda pair: -pair[0])
    return [skill for score, skill in ranked if score]


def _keywords(name: str, about: str, common: set[Word]) -> dict[Word, int]:
    languages = _languages_of(about, common)

    def if_telling(word: re.Match[str]) -> str:
        return "" if any((word[0], language) in common for language in languages) else word[0]

    return {
        (word, language): weight
        for text, weight in [(about, 1), (name.lower(), NAME_WEIGHT)]
        for word in words_in(_FILLER.sub("", _WORD.sub(if_telling, text)), indexing=False)
        if not _SAYS_LITTLE.fullmatch(word)
        for language in languages
    }


def _languages_of(text: str, common: set[Word]) -> list[str]:
    """Those whose common words it has many of. A short text may leave several in doubt."""
    if re.search("[\u0430-\u044f]", text):
        return ["russian"]
    words = _WORD.findall(text)
    votes = {each: sum((word, each) in common for word in words) for each in LANGUAGES}
    most = max(votes.values())
    return ["english"] if votes["english"] == most else [k for k in votes if 2 * votes[k] >= most]


def _common_words(words: Iterable[str]) -> set[Word]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT word, language FROM unnest(%s::text[]) word, unnest(%s::text[]) language
               WHERE ts_lexize((language || '_stem')::regdictionary, word) = '{}'""",
            [list(words), LANGUAGES],
        )
        return set(cursor.fetchall())


def _stems(words: set[Word]) -> dict[Word, Word]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT word, language, (ts_lexize((language || '_stem')::regdictionary, word))[1]
               FROM unnest(%s::text[], %s::text[]) AS asked (word, language)""",
            [[word for word, _ in words], [language for _, language in words]],
        )
        return {(word, language): (stem, language) for word, language, stem in cursor if stem}
