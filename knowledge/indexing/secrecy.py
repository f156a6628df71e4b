"""A job names its file, so it is shown only to those who may read the file's folder."""

from django.db.models import BigIntegerField, Exists, Model, OuterRef, Q, Value
from django.db.models.functions import Cast

from core.accounts.caller import Caller
from core.jobs.kinds import Condition
from knowledge.models import reach_of
from knowledge.scopes import ROOT


def folder_is_open(model: type[Model], argument: str, scope: str) -> Condition:
    """A kind's `shown_if`. Its `argument` is the number of a row, whose folder is at `scope`.

    Once that row is gone its folder is unknown, so any closed folder hides the job.
    """

    def condition(caller: Caller) -> Q:
        reach = reach_of(caller)
        if not reach.closed:
            return Q(Value(True))
        row = model._base_manager.filter(
            pk=Cast(OuterRef(f"arguments__{argument}"), BigIntegerField())
        )
        is_private = ~Q((f"{scope}__startswith", ROOT))
        return Q(Exists(row.filter(reach.as_filter(scope) | is_private)))

    return condition
