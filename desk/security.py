"""Security headers, in and out. Pages have no inline script or style, and load nothing but photos from elsewhere."""

from collections.abc import Callable, Sequence

from django.http import HttpRequest, HttpResponseBase

HEADER = "Content-Security-Policy"


def policy(framed_by: Sequence[str] = ("'none'",)) -> str:
    return (
        "default-src 'self'; img-src 'self' https: http:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        f"frame-ancestors {' '.join(framed_by)}"
    )


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault(HEADER, policy())
        return response

    return middleware
