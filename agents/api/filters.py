from typing import Any

import django_filters

from agents.models import Agent
from core.api.filters import FilterSet, YesOrNoFilter


class AgentFilter(FilterSet):
    tag = django_filters.CharFilter(method="having_tag")
    archived = YesOrNoFilter(
        "archived_at", "isnull", exclude=True, help_text="True lists only archived agents."
    )

    class Meta:
        model = Agent
        fields = ["enabled", "visibility", "audience", "category"]

    def having_tag(self, agents: Any, name: str, tag: str) -> Any:
        return agents.filter(tags__contains=[tag])

    def filter_queryset(self, queryset: Any) -> Any:
        if self.form.cleaned_data["archived"] is None:
            queryset = queryset.filter(archived_at=None)
        return super().filter_queryset(queryset)
