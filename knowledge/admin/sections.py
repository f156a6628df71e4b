"""How a higher floor adds a panel to a document's page."""

from collections.abc import Callable

from django.http import HttpRequest
from django.utils.safestring import SafeString

from knowledge.models import Document

Section = Callable[[HttpRequest, Document], SafeString]

SECTIONS: list[Section] = []


def document_section(section: Section) -> Section:
    SECTIONS.append(section)
    return section
