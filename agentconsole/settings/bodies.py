"""How large a request may be."""

MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 4 << 20
# A multipart POST to one of these may hold a whole file besides.
UPLOAD_ROUTES = [
    r"/api/v1/documents",
    r"/api/v1/conversations/[^/]+/attachments",
    r"/api/v1/suites/[^/]+/cases(/preview)?",
    r"/api/v1/sources/[^/]+/(drafts|datasets/[^/]+/rows(/preview)?)",
    r"/admin/catalog/source/\d+/(upload|preview)/",
    r"/admin/evals/suite/\d+/(import|preview)-cases/",
]
