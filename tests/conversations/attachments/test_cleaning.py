import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from conversations.attachments.cleaning import Cleaned, clean
from conversations.attachments.limits import MB
from conversations.exceptions import Refused
from tests.photos import BLUE, PDF, RED, opened, photo, saved

KINDS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF")
PHOTOS = [photo(kind) for kind in KINDS]


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_photo_is_stored_upright_with_no_metadata_and_nothing_appended(kind):
    data = photo(kind, orientation=6)
    assert b"Snapper" in data
    cleaned = clean(data + b"<script>" * (kind in ("JPEG", "PNG")))
    for content, height in ((cleaned.content, 96), (cleaned.thumbnail, 64)):
        image = opened(content)
        assert (image.size, image.get_format_mimetype(), dict(image.getexif())) == (
            (64, height),
            cleaned.media_type,
            {},
        )
        assert image.getpixel((32, 10)) == pytest.approx(RED, abs=20)
        assert image.getpixel((32, height - 10)) == pytest.approx(BLUE, abs=20)
        assert b"Snapper" not in content and b"<script>" not in content


@pytest.mark.parametrize(
    ("image", "kind", "options", "pixel"),
    [
        (Image.new("I;16", (8, 8), 128 * 257), "PNG", {}, (128, 128, 128)),
        (Image.new("1", (8, 8), 1), "PNG", {}, (255, 255, 255)),
        (Image.new("RGBA", (8, 8), (*RED, 128)), "WEBP", {"lossless": True}, (*RED, 128)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", {}, (255, 0, 0)),
        (Image.new("RGB", (8, 8), RED), "JPEG", {"progressive": True, "icc_profile": b"damaged"}, RED),
        (Image.new("RGB", (8, 8), RED), "GIF", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}, RED),
        (Image.new("RGB", (8, 8), RED), "MPO", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}, RED),
        (
            Image.new("L", (8, 8), 90),
            "JPEG",
            {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
            (90, 90, 90),
        ),
    ],
    ids=["16 bits", "1 bit", "transparent", "CMYK", "damaged profile", "animated", "with a depth map", "grey"],
)
def test_colours_survive_the_ways_of_saving_a_picture(image, kind, options, pixel):
    assert opened(clean(saved(image, kind, **options)).content).getpixel((4, 4)) == pytest.approx(pixel, abs=4)


@pytest.mark.parametrize(("size", "stored"), [((4000, 3000), (2560, 1920)), ((600, 8000), (600, 8000))])
def test_a_large_photo_is_made_smaller_and_a_long_screenshot_stays_readable(size, stored):
    cleaned = clean(photo(size=size))
    assert (opened(cleaned.content).size, opened(cleaned.thumbnail).size) == (stored, (400, 400))


def test_a_phones_largest_photo_is_accepted():
    assert opened(clean(saved(Image.new("L", (9248, 6936), 90), "JPEG")).content).size == (2560, 1920)


def test_a_picture_that_does_not_compress_is_still_stored_small():
    noise = Image.frombytes("RGBA", (1400, 1400), random.Random(1).randbytes(4 * 1400**2))
    cleaned = clean(saved(noise, "PNG", compress_level=0))
    assert len(cleaned.content) <= 3 * MB and opened(cleaned.content).get_format_mimetype() == cleaned.media_type


def test_a_pdf_is_kept_as_it_is():
    assert clean(PDF) == Cleaned("application/pdf", PDF)


REFUSED = {
    "empty": (lambda: b"", 400, "empty or damaged"),
    "cut photo": (lambda: photo(size=(600, 400))[:-2000], 400, "empty or damaged"),
    "cut PDF": (lambda: PDF[:30], 400, "empty or damaged"),
    "page": (lambda: b"<html><script>alert(1)</script>" + PDF, 415, "Only photos"),
    "SVG": (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', 415, "Only photos"),
    "PostScript": (lambda: saved(Image.new("RGB", (8, 8)), "EPS"), 415, "Only photos"),
    "heavy photo": (lambda: photo() + bytes(20 * MB), 413, "20 MB"),
    "heavy PDF": (lambda: PDF + bytes(10 * MB), 413, "10 MB"),
    "many pixels": (lambda: saved(Image.new("1", (5001, 5000)), "PNG"), 413, "25 megapixels"),
    "very many pixels": (lambda: saved(Image.new("1", (15_000, 15_000)), "PNG"), 413, "25 megapixels"),
    "tiny WebP": (lambda: saved(Image.new("RGB", (4000, 4000)), "WEBP", lossless=True, method=0), 413, "13 megapixels"),
    "progressive": (lambda: saved(Image.new("L", (8000, 7000)), "JPEG", progressive=True), 413, "50 megapixels"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(name):
    make, status, cause = REFUSED[name]
    with pytest.raises(Refused, match=cause) as refusal:
        clean(make())
    assert refusal.value.status == status


@pytest.mark.parametrize(
    ("given_name", "name"),
    [
        ("IMG_0042.HEIC", "IMG_0042.jpg"),
        ("C:\\fakepath\\my  bench.html", "my bench.jpg"),
        ("../../x\r\n.png", "x.jpg"),
        ("bill\u202egpj.exe", "billgpj.jpg"),
        ("..", "file.jpg"),
        ("é" * 300, "é" * 100 + ".jpg"),
    ],
)
def test_the_name_cannot_disguise_the_file(given_name, name):
    assert Cleaned("image/jpeg", b"").name_from(given_name) == name


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@given(
    st.sampled_from(PHOTOS), st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4), st.booleans()
)
def test_a_damaged_photo_is_refused_or_becomes_a_sound_one(data, changes, is_cut):
    damaged = bytearray(data[: len(data) * 3 // 4] if is_cut else data)
    for place, value in changes:
        damaged[place % len(damaged)] = value
    try:
        cleaned = clean(bytes(damaged))
    except Refused as refusal:
        assert refusal.status in (400, 413, 415)
    else:
        assert opened(cleaned.content).load() and not opened(cleaned.content).getexif()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_photo_whose_metadata_alone_is_damaged_is_accepted():
    make_as_text, make_as_a_float = b"\x01\x0f\x00\x02\x00\x00\x00\x08", b"\x01\x0f\x00\x0b\x00\x00\x00\x01"
    assert make_as_text in (data := photo(orientation=6))
    assert opened(clean(data.replace(make_as_text, make_as_a_float)).content).size == (64, 96)
