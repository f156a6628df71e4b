"""Puts the Caller on an API request."""

from typing import cast

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from core.accounts.authentication import authenticate
from core.accounts.caller import Caller


class CallerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        return None, authenticate(request._request)


class HasCaller(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.auth, Caller)


def caller_of(request: Request) -> Caller:
    return cast(Caller, request.auth)
