"""The images that a turn shows its model."""

from base64 import b64encode
from collections.abc import Collection

from agents.runs.models import Attachment
from providers.calls import Note
from providers.messages import Image

MAX_IMAGES_SHOWN = 10

IMAGES_CUT = Note("images_cut", f"The model was shown only the last {MAX_IMAGES_SHOWN} images.")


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
