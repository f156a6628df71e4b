"""Files to attach, and the requests that attach them."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from PIL import Image


def picture(kind="PNG", size=(40, 20), mode="RGB", color="teal", **options):
    saved = BytesIO()
    Image.new(mode, size, color).save(saved, kind, **options)
    return saved.getvalue()


def form(name, content):
    """The options that make `Person.send` post a file."""
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return {"raw": encode_multipart(BOUNDARY, {"file": file}), "content_type": MULTIPART_CONTENT}


class Thread:
    """A conversation that has had no turn yet."""

    def __init__(self, person):
        self.person, self.id = person, person.api("POST", "/conversations", {})["id"]
        self.route = f"/conversations/{self.id}/attachments"

    def attach(self, name, content):
        return self.person.api("POST", self.route, **form(name, content))

    def listed(self):
        return self.person.api("GET", self.route)["results"]

    def download(self, attachment):
        response = self.person.send("GET", f"{self.route}/{attachment['id']}/file")
        assert response.status_code == 200
        return b"".join(response.streaming_content)
