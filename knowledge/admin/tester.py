"""Tries a search as an agent would make it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from asgiref.sync import async_to_sync
from django import forms

from core.accounts.caller import Caller
from knowledge.models import Chunk, reach_of
from knowledge.search.finding import search
from providers.budget import RunBudget
from providers.calls import Note

DEFAULT_HITS = 10


class SearchForm(forms.Form):
    query = forms.CharField(label="Question", widget=forms.SearchInput({"autofocus": True}))
    limit = forms.IntegerField(
        label="Hits",
        required=False,
        min_value=1,
        max_value=50,
        widget=forms.NumberInput({"placeholder": DEFAULT_HITS}),
    )
    max_distance = forms.FloatField(
        label="Greatest distance",
        required=False,
        min_value=0,
        max_value=2,
        widget=forms.NumberInput({"placeholder": "No limit"}),
    )


@dataclass(frozen=True, slots=True)
class Trial:
    results: list[tuple[Chunk, float | None]]
    notes: Sequence[Note]
    milliseconds: int


def try_search(
    caller: Caller, folder: str, query: str, limit: int | None, max_distance: float | None
) -> Trial:
    reach, started = reach_of(caller, scopes=[folder]), time.perf_counter()
    found = async_to_sync(search)(
        reach, query, limit or DEFAULT_HITS, max_distance=max_distance, budget=RunBudget(steps=1)
    )
    milliseconds = round((time.perf_counter() - started) * 1000)
    rows = Chunk.objects.filter(reach.as_filter("version__document__scope"))
    rows = rows.select_related("version__document").defer("version__text")
    chunks = rows.in_bulk([hit.chunk_id for hit in found.hits])
    results = [(chunks[hit.chunk_id], hit.distance) for hit in found.hits if hit.chunk_id in chunks]
    return Trial(results, found.notes, milliseconds)
