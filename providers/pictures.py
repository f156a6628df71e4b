"""Turns any image into one that every vendor takes."""

from dataclasses import dataclass, field
from io import BytesIO
from pathlib import PurePath
from typing import IO, TYPE_CHECKING

from core.errors import Invalid, TooLarge

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
IMAGE_SUFFIXES = {"avif", "bmp", "gif", "heic", "heif", "jpeg", "jpg", "png", "tif", "tiff", "webp"}
MAX_MEGAPIXELS = 64
KEPT_SIDE_PIXELS = 2000
KEPT_BYTES = 2 << 20

# The first that is small enough is kept. Drawings and screenshots stay sharp as PNG.
_ENCODINGS = [("PNG", 0), ("JPEG", 88), ("JPEG", 45)]


@dataclass(frozen=True, slots=True)
class Picture:
    media_type: str
    content: bytes = field(repr=False)


def picture_in(file: IO[bytes], name: str) -> Picture | None:
    """Upright, scaled down and without its metadata. None if the file is no image."""
    from PIL import Image, UnidentifiedImageError

    too_large = TooLarge(f"“{name}” has more than {MAX_MEGAPIXELS} megapixels. Scale it down.")
    try:
        image = Image.open(file, formats=FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
            raise too_large
        is_photo = image.format in ("JPEG", "MPO")
        return _encoded(_fitted(image), _ENCODINGS[is_photo:])
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        if PurePath(name).suffix[1:].lower() in IMAGE_SUFFIXES:
            raise Invalid(
                f"“{name}” is not a PNG, JPEG, GIF or WebP image. Save it as one."
            ) from None
        file.seek(0)
        return None
    except (OSError, SyntaxError, ValueError):
        raise Invalid(f"The image “{name}” is damaged. Save it again.") from None


def _fitted(image: "Image") -> "Image":
    from PIL import ImageOps

    box = (KEPT_SIDE_PIXELS, KEPT_SIDE_PIXELS)
    image.draft("RGB", box)
    if image.mode == "I;16":  # converting would clip it to white
        image = image.point(lambda level: level / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail(box)
    ImageOps.exif_transpose(image, in_place=True)
    image.info.clear()
    return image


def _encoded(image: "Image", encodings: list[tuple[str, int]]) -> Picture:
    for kind, quality in encodings:
        saved = BytesIO()
        (image if kind == "PNG" else _on_white(image)).save(saved, kind, quality=quality)
        if saved.tell() <= KEPT_BYTES:
            break
    return Picture(f"image/{kind.lower()}", saved.getvalue())


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image if image.mode == "RGBA" else None)
    return paper
