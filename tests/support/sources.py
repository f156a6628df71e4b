"""Catalogs, and files of rows for them."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from psycopg.sql import SQL

from knowledge.catalog.models import Source
from knowledge.catalog.storage.reading import read
from knowledge.catalog.storage.tables import Table


def as_file(content, name="rows.csv"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def upload(person, path, content, name="rows.csv", **fields):
    """The response from `/api/v1` + `path`, whatever its status."""
    headers = {"Authorization": f"Bearer {person.token}"}
    body = {"file": as_file(content, name), **fields}
    return Client().post(f"/api/v1{path}", body, headers=headers)


def held(source, dataset):
    """Every row of a dataset, in the order of its key."""
    spec = Source.objects.get(name=source).spec
    table = Table(spec, spec.catalog.dataset(dataset))
    columns = SQL(", ").join(table.column(field, "t") for field in table.dataset.fields)
    everything = SQL("SELECT {} FROM {} t ORDER BY {}").format(columns, table.name, table.key("t"))
    return read(spec, table.dataset, everything)
