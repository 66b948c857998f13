"""Files as customers' devices write them."""

import io

from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

RED, BLUE = (200, 30, 30), (30, 30, 200)
PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"

register_heif_opener()


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def photo(kind="JPEG", size=(96, 64), orientation=1):
    """Red on the left and blue on the right, with the camera's make and place."""
    image, exif = Image.new("RGB", size, RED), Image.Exif()
    image.paste(BLUE, (size[0] // 2, 0, *size))
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Orientation] = "Snapper", orientation
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (51.0, 30.0, 2.0)}
    return saved(image, kind, exif=exif.tobytes())


def opened(content):
    return Image.open(io.BytesIO(content))
