"""The accent colour as a stylesheet, so that pages need no inline style."""

import re

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from desk.models import DeskSettings
from desk.models.settings import COLOUR

# At this luminance black and white text have the same contrast, 4.58:1, which passes WCAG AA.
EVEN_CONTRAST = 0.179


def text_colour_on(background: str) -> str:
    red, green, blue = (_linear(value / 255) for value in bytes.fromhex(background[1:]))
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#000" if luminance > EVEN_CONTRAST else "#fff"


def _linear(channel: float) -> float:
    """Converts an sRGB channel, from 0 to 1, to linear light."""
    if channel <= 0.04045:
        return channel / 12.92
    return ((channel + 0.055) / 1.055) ** 2.4


@never_cache
def stylesheet(request: HttpRequest) -> HttpResponse:
    """Serves the saved accent colour, or the one in `?accent=`, by which the admin previews an unsaved colour."""
    preview = request.GET.get("accent", "")
    accent = preview if re.fullmatch(COLOUR, preview) else DeskSettings.load().accent_colour
    return HttpResponse(f":root {{ --accent: {accent}; --on-accent: {text_colour_on(accent)}; }}\n", "text/css")
