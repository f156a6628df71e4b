from collections.abc import Iterator, Sequence
from dataclasses import replace
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import Message
from mimetypes import guess_extension

import webencodings

from knowledge.chunking.blocks import Heading, Place, Prose
from knowledge.readers import formats
from knowledge.readers.decoding import text_of
from knowledge.readers.formats.html import blocks_of
from knowledge.readers.limits import MAX_ATTACHMENT_DEPTH
from knowledge.readers.source import Reading, Source, Unreadable, damaged
from providers.calls import Note

_HEADERS = ("From", "To", "Cc", "Date")
_BODIES = ("text/plain", "text/html")

# Addresses and dates are only shown, and parsing a malformed one would raise.
_AS_WRITTEN = HeaderRegistry()
for _name in _HEADERS:
    _AS_WRITTEN.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
_POLICY = policy.default.clone(header_factory=_AS_WRITTEN, refold_source="none")


def read(source: Source) -> Reading:
    data = source.data.removeprefix(b"\xef\xbb\xbf").lstrip()
    message = message_from_bytes(data, policy=_POLICY)
    if not message.keys():
        raise damaged("e-mail")
    yield Heading(1, str(message.get("Subject", "")))
    yield Prose("\n".join(f"{name}: {message[name]}" for name in _HEADERS if name in message))
    attachments = []
    for part in _leaves(message):
        if _is_body(part):
            text = text_of(replace(source, data=_bytes(part)), part.get_content_charset())
            is_html = part.get_content_subtype() == "html"
            yield from _below(1, blocks_of(text)) if is_html else [Prose(text)]
        elif not _is_decoration(part):
            attachments.append(part)
    for part in attachments:
        yield from _attachment(part, source)


def _leaves(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = [each for each in part.get_payload() if isinstance(each, Message)]
    if part.get_content_subtype() == "alternative":
        # The last is the richest. The plain one may only say "open this in a browser".
        readable = [each for each in inner if each.is_multipart() or _has_words(each)]
        inner = readable[-1:] or inner
    for each in inner:
        yield from _leaves(each)


def _is_body(part: Message) -> bool:
    is_attached = part.get_content_disposition() == "attachment" or part.get_filename()
    lost_its_boundary = part.get_content_maintype() == "multipart" and not part.is_multipart()
    return (part.get_content_type() in _BODIES or lost_its_boundary) and not is_attached


def _has_words(part: Message) -> bool:
    return _is_body(part) and bool(_bytes(part).strip())


def _is_decoration(part: Message) -> bool:
    """A logo, or a digital signature."""
    is_inline = part.get_content_disposition() != "attachment"
    is_image = part.get_content_maintype() == "image"
    return (is_image and is_inline) or part.get_content_subtype().endswith("-signature")


def _bytes(part: Message) -> bytes:
    if part.is_multipart():  # a forwarded message
        return b"".join(each.as_bytes() for each in part.get_payload() if isinstance(each, Message))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _attachment(part: Message, mail: Source) -> Reading:
    """One that cannot be read costs a warning, not the e-mail."""
    suffix = guess_extension(part.get_content_type()) or ".bin"
    name = (part.get_filename() or f"unnamed{suffix}").encode(errors="replace").decode()
    name = name.replace("\0", "")
    typed_name = f"{name}.eml" if part.get_content_type() == "message/rfc822" else name
    yield Place()
    yield Heading(1, f"Attachment: {name}")
    try:
        if mail.depth >= MAX_ATTACHMENT_DEPTH:
            raise Unreadable("It lies within too many e-mails. Upload it by itself.")
        attached = Source(typed_name, _bytes(part), _encodings(part, mail), mail.depth + 1)
        for found in _below(1, formats.read(attached)):
            if isinstance(found, Note):
                yield replace(found, message=f"{name}: {found.message}")
            else:
                # Its pages are not pages of the e-mail, which is what a citation opens.
                yield replace(found, page=None) if isinstance(found, Place) else found
    except Unreadable as error:
        yield Note("unread_attachment", f"The attachment {name} was not read. {error.message}")


def _encodings(part: Message, mail: Source) -> Sequence[str]:
    """A mail program that cannot tell labels a file as UTF-8, ASCII or Latin-1."""
    named = webencodings.lookup(part.get_content_charset() or "")
    if named is None or named.name in ("utf-8", "windows-1252"):
        return mail.encodings
    return [named.codec_info.name]


def _below(level: int, reading: Reading) -> Reading:
    for found in reading:
        yield replace(found, level=found.level + level) if isinstance(found, Heading) else found
