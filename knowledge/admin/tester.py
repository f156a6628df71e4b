"""Tries a search as an agent would make it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from django import forms

from core.accounts.caller import Caller
from knowledge.search.services import Result, search_folders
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
    results: list[Result]
    notes: Sequence[Note]
    milliseconds: int


def try_search(
    caller: Caller, folder: str, query: str, limit: int | None, max_distance: float | None
) -> Trial:
    started = time.perf_counter()
    results, notes = search_folders(caller, query, [folder], limit or DEFAULT_HITS, max_distance)
    return Trial(results, notes, round((time.perf_counter() - started) * 1000))
