"""A quicker `icontains`, which every search in the console and the API uses."""

from typing import Any

from django.db.models import lookups


class IContains(lookups.IContains):
    """To find a word that is all ASCII, only ASCII letters need their case folded.

    That is what the "C" collation does, and over many short texts it takes about half the time.
    """

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if not (isinstance(self.rhs, str) and self.rhs.isascii()):
            return super().as_sql(compiler, connection)
        text, parameters = compiler.compile(self.lhs)
        pattern = f"%{connection.ops.prep_for_like_query(self.rhs.upper())}%"
        return f'UPPER(({text})::text COLLATE "C") LIKE %s', [*parameters, pattern]
