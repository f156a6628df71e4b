"""The images that a turn shows its model."""

from base64 import b64encode
from collections.abc import Collection, Sequence
from dataclasses import replace

from agents.runs.models import Attachment
from providers.calls import Note
from providers.messages import Image, Message, Part

MAX_IMAGES_SHOWN = 10

IMAGES_CUT = Note("images_cut", f"The model was shown only the last {MAX_IMAGES_SHOWN} images.")


def with_images(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Stored messages, with the images that they refer to loaded again."""
    shown = [part for message in messages for part in message.parts if isinstance(part, Image)]
    ids = [image.reference.removeprefix("attachment:") for image in shown]
    sent_with = Attachment.objects.filter(id__in=ids).values_list("message", flat=True)
    by_message, _ = images_by_message([id for id in sent_with if id])
    loaded = {image.reference: image for images in by_message.values() for image in images}

    def reloaded(part: Part) -> Part:
        return loaded.get(part.reference, part) if isinstance(part, Image) else part

    return tuple(replace(each, parts=tuple(map(reloaded, each.parts))) for each in messages)


def images_by_message(message_ids: Collection[int]) -> tuple[dict[int, list[Image]], list[Note]]:
    """The older ones stay as references, of which the model is only told."""
    attached = Attachment.objects.filter(message__in=message_ids, document=None)
    rows = list(attached.values_list("id", "message", "media_type"))
    latest = attached.filter(id__in=[id for id, *_ in rows[-MAX_IMAGES_SHOWN:]])
    contents = dict(latest.values_list("id", "image"))
    images: dict[int, list[Image]] = {}
    for id, message_id, media_type in rows:
        content = b64encode(contents.get(id, b"")).decode()
        images.setdefault(message_id, []).append(Image(f"attachment:{id}", media_type, content))
    return images, [IMAGES_CUT] if len(rows) > MAX_IMAGES_SHOWN else []
