"""The views that every collection is made from."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar
from urllib.parse import parse_qsl

from django.db import models
from django.http import Http404
from rest_framework import mixins, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from core.accounts.caller import Caller
from core.api.access import caller_of
from core.errors import Invalid, NotFound
from core.writes import because, configuring

Row = TypeVar("Row", bound=models.Model)


class ReadOnlyRows(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Row]):
    """Lists and shows the rows that are `visible_to` the caller."""

    lookup_value_regex = r"[^/\x00]+"
    metadata_class = None  # OPTIONS is 405: the OpenAPI schema describes the routes

    @property
    def caller(self) -> Caller:
        return caller_of(self.request)

    @property
    def body(self) -> Any:
        """For a write. With no body, as when a file to send is missing, it must not succeed."""
        if self.request.stream is None:
            raise Invalid("The body is empty. Send an object of keys and values.")
        return self.request.data

    def all_rows(self) -> Any:
        return super().get_queryset()

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):  # the schema is written for no caller
            return super().get_queryset().none()
        return self.all_rows().visible_to(self.caller)

    def filter_queryset(self, queryset: Any) -> Any:
        """Filters narrow the list, and never hide a row that is asked for by name."""
        return queryset if self.detail else super().filter_queryset(queryset)

    def get_object(self) -> Row:
        try:
            return super().get_object()
        except Http404:
            kind = self.get_queryset().model._meta.verbose_name
            raise NotFound(f"There is no {kind} “{self.kwargs[self.lookup_field]}”.") from None

    def parsed(self, serializer_class: type[BaseSerializer[Any]]) -> Any:
        serializer = serializer_class(data=self.request.data, context=self.get_serializer_context())
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def page_of(self, rows: Any, serializer_class: type[BaseSerializer[Any]]) -> Response:
        page = self.paginate_queryset(rows)
        serializer = serializer_class(page, many=True, context=self.get_serializer_context())
        return self.get_paginated_response(serializer.data)

    def shown(self, row: Row, status: int = status.HTTP_200_OK) -> Response:
        """The row as the database now has it, since triggers may have had their say."""
        stored = self.all_rows().get(pk=row.pk)
        return Response(self.get_serializer(stored).data, status=status)


class Rows(ReadOnlyRows[Row]):
    """Also writes them, through the services that the console uses too.

    A service takes the caller, the row with its new values set, and any other parsed key.
    """

    save_row: ClassVar[Callable[..., Any]]
    delete_row: ClassVar[Callable[..., Any]]
    # Asked before the body is looked at, so that a refusal is never mistaken for a bad field.
    require_writer: ClassVar[Callable[[Caller, str], None]] = Caller.require_admin

    def dispatch(self, request: Any, *args: Any, **lookup: Any) -> Any:
        """`?reason=` goes on any revision that the request makes."""
        # Not request.GET, whose refusal of a long query would come before our error shape applies.
        query = dict(parse_qsl(request.META.get("QUERY_STRING", "")))
        with because(query.get("reason", "")):
            return super().dispatch(request, *args, **lookup)

    def create(self, request: Request) -> Response:
        model = self.get_queryset().model
        type(self).require_writer(self.caller, f"add {model._meta.verbose_name_plural}")
        with configuring(self.caller):
            row = self.write(model(), partial=False)
        return self.shown(row, status.HTTP_201_CREATED)

    def update(self, request: Request, partial: bool = False, **lookup: str) -> Response:
        with configuring(self.caller):
            row = self.write(self.get_writable_object(), partial=partial)
        return self.shown(row)

    def partial_update(self, request: Request, **lookup: str) -> Response:
        return self.update(request, partial=True)

    def destroy(self, request: Request, **lookup: str) -> Response:
        with configuring(self.caller):
            type(self).delete_row(self.caller, self.get_writable_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    def get_writable_object(self) -> Row:
        row = self.get_object()
        type(self).require_writer(self.caller, f"change {row._meta.verbose_name_plural}")
        return row

    def write(self, row: Row, *, partial: bool) -> Row:
        serializer = self.get_serializer(data=self.body, partial=partial)
        serializer.is_valid(raise_exception=True)
        others = dict(serializer.validated_data)
        for field in row._meta.concrete_fields:
            if field.name in others:
                setattr(row, field.name, others.pop(field.name))
        type(self).save_row(self.caller, row, **others)
        return row
