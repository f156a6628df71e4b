"""Documents, uploaded through the API and indexed in this process."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart


def form(name, content, scope, **fields):
    """The options that make `Person.send` post a file."""
    content = content.encode() if isinstance(content, str) else content
    fields = {key: json.dumps(v) if isinstance(v, dict) else v for key, v in fields.items()}
    body = {"file": SimpleUploadedFile(name, content), "scope": scope, **fields}
    return {"raw": encode_multipart(BOUNDARY, body), "content_type": MULTIPART_CONTENT}


class Library:
    def __init__(self, admin, run_jobs):
        self.admin, self.run_jobs = admin, run_jobs

    def upload(self, name, content, scope, by=None, **fields):
        """The document's JSON, with no job run."""
        return (by or self.admin).api("POST", "/documents", **form(name, content, scope, **fields))

    def add(self, name, content, scope, by=None, **fields):
        """The document's JSON once it is ready or has failed."""
        return self.settled(self.upload(name, content, scope, by, **fields))

    def settled(self, document):
        self.run_jobs()
        return self.admin.api("GET", f"/documents/{document['id']}")

    def text(self, document):
        return self.admin.api("GET", f"/documents/{document['id']}/text")["text"]


@pytest.fixture
def library(admin, run_jobs, embedding_model, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    return Library(admin, run_jobs)
