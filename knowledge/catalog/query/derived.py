"""A derived dataset, as a query reads it. It has no table: each reader may get other rows."""

import json
from collections.abc import Callable

from psycopg.sql import SQL, Composable, Identifier

from knowledge.catalog.definition import Dataset, Kind
from knowledge.catalog.definition.fields import TEXTUAL
from knowledge.catalog.storage.tables import ROW, column_type, sql_type
from providers.messages import Json


class Derived(Dataset):
    identity: tuple[str, str]  # of its version, and of the plan that gives this reader's rows
    note: str
    rows: Callable[[], list[Json]]

    @property
    def key_field(self) -> None:
        """A column called `id` need not tell a result's rows apart."""

    def relation(self, bind: Callable[[str, SQL], Composable], alias: str) -> Composable:
        """Its rows travel as one parameter. A result holds few enough for that."""
        periods = [field.name for field in self.fields if field.kind is Kind.PERIOD]
        records = [
            row | {name: row[name]["start"] for name in periods if row[name]} | {"_row": number}
            for number, row in enumerate(self.rows())
        ]
        columns = [
            SQL("{} {}").format(
                Identifier(field.name),
                column_type(field) if field.kind in TEXTUAL else sql_type(field),
            )
            for field in self.fields
        ]
        return SQL("jsonb_to_recordset({}) AS {} ({} bigint, {})").format(
            bind(json.dumps(records), SQL("jsonb")), Identifier(alias), ROW, SQL(", ").join(columns)
        )
