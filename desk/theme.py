"""The accent colour as a stylesheet, so that pages need no inline style."""

import re

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from desk.models import DeskSettings
from desk.models.settings import COLOUR

# At this luminance black and white text have the same contrast, 4.58:1, which passes WCAG AA.
EVEN_CONTRAST = 0.179


def text_colour_on(background: str) -> str:
    channels = [value / 255 for value in bytes.fromhex(background[1:])]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > EVEN_CONTRAST else "#fff"


@never_cache
def stylesheet(request: HttpRequest) -> HttpResponse:
    """The admin's preview names a colour that is not saved yet."""
    tried = request.GET.get("accent", "")
    accent = tried if re.fullmatch(COLOUR, tried) else DeskSettings.load().accent_colour
    return HttpResponse(f":root {{ --accent: {accent}; --on-accent: {text_colour_on(accent)}; }}\n", "text/css")
