"""Puts the Caller on an API request, and holds it to the limits of its token."""

from typing import Any, cast

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from core.accounts.authentication import authenticate
from core.accounts.caller import Caller


class CallerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        view = (request.parser_context or {}).get("view")
        for_metrics = getattr(view, "for_metrics_tokens", False)
        return None, authenticate(request._request, for_metrics=for_metrics)


class HasCaller(BasePermission):
    """A route is closed to a limited token unless its view says otherwise.

    `only_reads` says that its POST changes nothing. `for_agent_tokens` opens it, or those of its
    actions that are named, to a token that is limited to agents: its rows must heed that limit.
    """

    def has_permission(self, request: Request, view: object) -> bool:
        if not isinstance(caller := request.auth, Caller):
            return False
        if request.method not in SAFE_METHODS and not getattr(view, "only_reads", False):
            caller.require_more_than_reading()
        opened: Any = getattr(view, "for_agent_tokens", ())
        if not (opened is True or getattr(view, "action", None) in opened):
            caller.require_more_than_agents()
        return True


def caller_of(request: Request) -> Caller:
    return cast(Caller, request.auth)
