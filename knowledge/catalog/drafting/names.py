"""Names that a catalog takes, made from headings and from tables' names."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from knowledge.catalog.definition import Dataset, Edge, Field, Kind
from knowledge.catalog.definition.checks import SYSTEM_COLUMNS

_WORD = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def words_in(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore")
    return [word.lower() for word in _WORD.findall(plain.decode())]


def name_for(text: str, taken: Collection[str], otherwise: str) -> str:
    """`Venue ID` becomes `venueId`."""
    words = words_in(text)
    if not words or words[0].isdigit():
        words.insert(0, otherwise)
    stem = name = (words[0] + "".join(word.capitalize() for word in words[1:]))[:58]
    used, number = {*map(str.lower, taken), *SYSTEM_COLUMNS}, 1
    while name.lower() in used:
        number += 1
        name = f"{stem}{number}"
    return name


def is_an_id(text: str) -> bool:
    return words_in(text)[-1:] in (["id"], ["uuid"])


def names_rows_of(field: str, dataset: str) -> bool:
    """As `venueId` does those of `venues`."""
    stem = "".join(words_in(field)[:-1])
    plurals = (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies")
    return bool(stem) and is_an_id(field) and "".join(words_in(dataset)) in plurals


def edge_from(dataset: Dataset, field: Field, target: Dataset, others: Sequence[Edge]) -> Edge:
    words = words_in(field.name)[: -1 if is_an_id(field.name) else None]
    taken = [dataset.name, *(edge.name for edge in others)]
    return Edge(name=name_for(" ".join(words), taken, "to"), field=field.name, target=target.name)


def with_named_edges(dataset: Dataset, datasets: Sequence[Dataset]) -> Dataset:
    """Adds an edge from each id that is named after another dataset in the same database."""
    edges = list(dataset.edges)
    targets = [d for d in datasets if d.key_field and d.is_outside == dataset.is_outside]
    for field in dataset.fields:
        is_free = field != dataset.key_field and all(edge.field != field.name for edge in edges)
        target = next((each for each in targets if names_rows_of(field.name, each.name)), None)
        if field.kind is Kind.ID and is_free and target:
            edges.append(edge_from(dataset, field, target, edges))
    return dataset.model_copy(update={"edges": tuple(edges)})
