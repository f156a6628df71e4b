"""The console's pages for folders and documents."""

from knowledge.admin import pages
from knowledge.admin.sections import document_section

__all__ = ["document_section", "pages"]
