"""Ways of asking that a table of millions of rows can answer from an index."""

from typing import Any

from django.contrib.postgres.aggregates import StringAgg
from django.db import connection, models
from django.db.models.functions import Cast


class AnyOfIds(models.Func):
    """Whether its first argument is in its second, which is an array of ids."""

    arg_joiner = " = ANY("
    template = "%(expressions)s::bigint[])"
    output_field = models.BooleanField()


def among(column: str, rows: models.QuerySet[Any]) -> models.Q:
    """`column__in`, with the rows' ids fetched first.

    From a subquery the database cannot tell whether to expect five rows or a million, and so which
    index to take. They go as one value, since Django is slow over thousands.
    """
    ids = StringAgg(Cast("id", models.TextField()), ",")
    if not (listed := rows.order_by().aggregate(ids=ids)["ids"]):
        return models.Q(pk__in=[])
    return models.Q(AnyOfIds(column, models.Value(f"{{{listed}}}")))


def distinct_values(model: type[models.Model], column: str) -> list[str]:
    """In order, by one step for each through an index that begins with the column."""
    table, column = map(connection.ops.quote_name, (model._meta.db_table, column))
    with connection.cursor() as cursor:
        cursor.execute(
            f"""WITH RECURSIVE found (value) AS (
                    SELECT min({column}) FROM {table}
                    UNION ALL
                    SELECT (SELECT min({column}) FROM {table} WHERE {column} > value)
                    FROM found WHERE value IS NOT NULL)
                SELECT value FROM found WHERE value IS NOT NULL"""
        )
        return [value for (value,) in cursor.fetchall()]
