from typing import Any

import django_filters

from agents.models import Agent, Audience, Category
from core.api.filters import FilterSet, YesOrNoFilter


class AgentFilter(FilterSet):
    tag = django_filters.CharFilter(method="having_tag")
    audience = django_filters.ChoiceFilter("shown_audience", choices=Audience.choices)
    category = django_filters.ChoiceFilter("shown_category", choices=Category.choices)
    archived = YesOrNoFilter(
        "archived_at", "isnull", exclude=True, help_text="True lists only archived agents."
    )

    class Meta:
        model = Agent
        fields = ["enabled", "visibility"]

    def having_tag(self, agents: Any, name: str, tag: str) -> Any:
        return agents.filter(shown_tags__contains=[tag])

    def filter_queryset(self, queryset: Any) -> Any:
        if self.form.cleaned_data["archived"] is None:
            queryset = queryset.filter(archived_at=None)
        return super().filter_queryset(queryset)
