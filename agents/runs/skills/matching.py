"""Finds the skills whose name or description shares words with a message. No model is asked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from django.db import connection

from agents.spec import SkillSpec
from knowledge.search.terms import words_in

MESSAGE_END_CHARS = 4000  # of a longer message, only this much of each end is read
OPENING_CHARS = 500  # of the content, which stands in for a missing description
NAME_WEIGHT = 2

# Those for which PostgreSQL has both stems and common words. The earlier wins a tie.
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
    languages = [_language_of(about, common) for about in abouts]
    keys = [
        _keywords(about, language, common) | _keywords(skill.name, language, common, NAME_WEIGHT)
        for skill, about, language in zip(skills, abouts, languages, strict=True)
    ]
    words = set(words_in(message, indexing=True))
    said = {(word, language) for word in words for language in set(languages)}
    stems = _stems(said.union(*keys))
    asked = {stems[word] for word in said if word in stems}
    shared = [
        {stems[word]: weight for word, weight in each.items() if stems.get(word) in asked}
        for each in keys
    ]
    holders = Counter(stem for each in shared for stem in each)
    scores = [sum(weight / holders[stem] for stem, weight in each.items()) for each in shared]
    ranked = sorted(zip(scores, skills, strict=True), key=lambda pair: -pair[0])
    return [skill for score, skill in ranked if score]


def _language_of(text: str, common: set[Word]) -> str:
    words = _WORD.findall(text)
    if re.search("[\u0430-\u044f]", text):
        return "russian"
    return max(LANGUAGES, key=lambda language: sum((word, language) in common for word in words))


def _keywords(text: str, language: str, common: set[Word], weight: int = 1) -> dict[Word, int]:
    telling = _WORD.sub(lambda word: "" if (word[0], language) in common else word[0], text.lower())
    words = words_in(_FILLER.sub("", telling), indexing=False)
    return {(word, language): weight for word in words if not _SAYS_LITTLE.fullmatch(word)}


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
