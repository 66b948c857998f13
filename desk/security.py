"""Security headers, in and out. Pages have no inline script or style, and load nothing but photos from elsewhere."""

from collections.abc import Sequence

from django.http import HttpRequest

HEADER = "Content-Security-Policy"


def policy(framed_by: Sequence[str] = ("'none'",)) -> str:
    return (
        "default-src 'self'; img-src 'self' blob: https: http:; object-src 'none'; base-uri 'none'; "
        f"form-action 'self'; frame-ancestors {' '.join(framed_by)}"
    )


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
