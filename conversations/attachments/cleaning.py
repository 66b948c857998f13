"""Decides from its bytes what an upload is, and makes the copy that is stored."""

import io
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import PureWindowsPath
from typing import Any

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from conversations.attachments.limits import (
    MAX_IMAGE_MB,
    MAX_PDF_MB,
    MAX_STORED_IMAGE_MB,
    MB,
    MEGAPIXELS,
    MEGAPIXELS_FROM_A_CAMERA,
)
from conversations.exceptions import Refused
from conversations.models.attachments import PDF

# By area, so that a long screenshot can still be read. Some browsers show nothing with a longer side.
STORED_PIXELS = 2560 * 1920
LONGEST_SIDE = 16_000
THUMBNAIL_SIDE = 400
NAME_LENGTH = 100
# Pillow tries no other decoder.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF")
_ENDINGS = {"image/jpeg": ".jpg", "image/png": ".png", PDF: ".pdf"}

TOO_LARGE = format_lazy(
    gettext_lazy("That file is too large. A photo may have {photo} MB, and a PDF {pdf} MB."),
    photo=MAX_IMAGE_MB,
    pdf=MAX_PDF_MB,
)
_TOO_MANY_PIXELS = gettext_lazy("That photo has more than {count} megapixels. Send a smaller copy.")
_OTHER_KIND = gettext_lazy("Only photos (JPEG, PNG, HEIC, WebP, AVIF or GIF) and PDFs can be attached.")
_DAMAGED = gettext_lazy("That file is empty or damaged. Save it again, or send another.")


@dataclass(frozen=True)
class Cleaned:
    media_type: str
    content: bytes
    thumbnail: bytes = b""

    def name_from(self, given: str) -> str:
        """The given name with this type's ending, and without characters that could disguise it."""
        visible = "".join(character for character in given if not unicodedata.category(character).startswith("C"))
        stem = " ".join(PureWindowsPath(visible).stem.split())[:NAME_LENGTH].strip(". ")
        return (stem or "file") + _ENDINGS[self.media_type]


def clean(data: bytes) -> Cleaned:
    is_a_pdf = data.lstrip(b"\xef\xbb\xbf\r\n\t ").startswith(b"%PDF-")
    limit_mb = MAX_PDF_MB if is_a_pdf else MAX_IMAGE_MB
    if len(data) > limit_mb * MB:
        raise Refused(TOO_LARGE, 413)
    if not data or (is_a_pdf and b"%%EOF" not in data):
        raise Refused(_DAMAGED)
    # A PDF is only ever downloaded, so the desk need not run a parser on it.
    return Cleaned(PDF, data) if is_a_pdf else _clean_image(data)


def _clean_image(data: bytes) -> Cleaned:
    from PIL import Image, ImageOps, UnidentifiedImageError

    _load_decoders()
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            limit = _most_megapixels(image, data)
            if image.width * image.height > limit * 10**6:
                raise Refused(format_lazy(_TOO_MANY_PIXELS, count=limit), 413)
            # Screenshots stay sharp, and keep what is transparent.
            kind = "PNG" if image.format in ("PNG", "GIF") or image.has_transparency_data else "JPEG"
            pixels = _pixels_of(image)
    except UnidentifiedImageError:
        raise Refused(_OTHER_KIND, 415) from None
    except Image.DecompressionBombError:
        raise Refused(format_lazy(_TOO_MANY_PIXELS, count=MEGAPIXELS_FROM_A_CAMERA), 413) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Refused(_DAMAGED) from None
    content = _encoded(pixels, kind)
    while len(content) > MAX_STORED_IMAGE_MB * MB:
        pixels = _more_compact(pixels, kind)
        kind = "JPEG"
        content = _encoded(pixels, kind)
    side = min(THUMBNAIL_SIDE, *pixels.size)
    return Cleaned(f"image/{kind.lower()}", content, _encoded(ImageOps.fit(pixels, (side, side)), kind))


def _most_megapixels(image: Any, data: bytes) -> int:
    """The size limit for this image, which depends on how much memory its decoder needs.

    A JPEG that has all its colours in one scan is read a strip at a time. Any other image is held whole.
    """
    from PIL.JpegImagePlugin import JpegImageFile

    if isinstance(image, JpegImageFile) and not image.info.get("progressive"):
        file = io.BytesIO(data)
        JpegImageFile(file)  # It stops after the first scan's header.
        header_of_a_whole_scan = 8 + 2 * image.layers
        if data.startswith(b"\xff\xda", file.tell() - header_of_a_whole_scan):
            return MEGAPIXELS_FROM_A_CAMERA
    return MEGAPIXELS[image.format]


def _more_compact(pixels: Any, kind: str) -> Any:
    """Prepares the pixels to be saved as a smaller JPEG: a PNG is laid on white, and a JPEG is scaled down."""
    from PIL import Image

    if kind == "JPEG":
        return pixels.resize([max(1, side * 3 // 4) for side in pixels.size])
    white = Image.new("RGB", pixels.size, "white")
    white.paste(pixels, mask=pixels if pixels.mode == "RGBA" else None)
    return white


def _pixels_of(image: Any) -> Any:
    """The first frame, upright and in sRGB, with none of the file's metadata."""
    from PIL import ImageCms, ImageOps

    profile = image.info.get("icc_profile")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    scale = min(LONGEST_SIDE / max(image.size), (STORED_PIXELS / (image.width * image.height)) ** 0.5)
    side = round(max(image.size) * scale)
    image.draft(None, [max(1, round(length * scale)) for length in image.size])  # Only JPEG's decoder heeds it.
    if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip to white.
        image = image.convert("I").point(lambda value: value / 256)
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((side, side), reducing_gap=1.5)
    image.getexif()  # Pillow keeps this reading, and turns the image by it.
    image.info = {}  # Or it would write the metadata again, which fails if that is damaged.
    pixels = ImageOps.exif_transpose(image)
    if profile:
        with suppress(ImageCms.PyCMSError):  # It is damaged, or not of RGB.
            ImageCms.profileToProfile(pixels, io.BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    pixels.info = {}  # The colour conversion adds its profile.
    return pixels


def _encoded(pixels: Any, kind: str) -> bytes:
    file = io.BytesIO()
    pixels.save(file, kind, quality=85, compress_level=3)
    return file.getvalue()


@cache
def _load_decoders() -> None:
    """Sets up the image decoders on first use, as they are slow to import and take memory."""
    from PIL import Image
    from pillow_heif import register_heif_opener

    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower than some phones' photos. Ours is checked instead.
    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
