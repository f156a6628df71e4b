import unicodedata
from collections.abc import Mapping
from typing import IO, Any, cast

from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser, DataAndFiles

from core.text import storable


class _KeepingNames(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str | None:
        """Django reads `terms&regulations` as HTML, and drops joiners and all spaces but one."""
        name = "".join(
            c
            for c in file_name.replace("\\", "/").rpartition("/")[2]
            if c.isprintable() or c in "\u200c\u200d" or unicodedata.category(c) == "Zs"
        )
        return None if name in ("", ".", "..") else name


class UploadParser(BaseParser):
    """Large files go to disk. A route takes them only if it is among the UPLOAD_ROUTES."""

    media_type = "multipart/form-data"

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        request = (parser_context or {})["request"]
        meta = {**request.META, "CONTENT_TYPE": media_type}
        try:
            sent, files = _KeepingNames(meta, cast(Any, stream), request.upload_handlers).parse()
        except MultiPartParserError as error:
            raise ParseError(f"The form cannot be read. {error}") from None
        fields = sent.copy()
        for key, values in sent.lists():
            fields.setlist(key, [storable(value) for value in values])
        return DataAndFiles(fields, files)
