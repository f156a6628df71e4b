"""How large a request may be. docs/reference/limits.md states these."""

MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 4 << 20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # the form of a dataset with 200 fields sends about 2,000
DATA_UPLOAD_MAX_NUMBER_FILES = 100
# A multipart POST to one of these may hold a whole file besides.
UPLOAD_ROUTES = [
    r"/api/v1/documents",
    r"/api/v1/conversations/[^/]+/attachments",
    r"/api/v1/suites/[^/]+/cases(/preview)?",
    r"/api/v1/sources/[^/]+/(drafts|datasets/[^/]+/rows(/preview)?)",
    r"/admin/catalog/source/\d+/(upload|preview)/",
    r"/admin/evals/suite/\d+/(import|preview)-cases/",
]
