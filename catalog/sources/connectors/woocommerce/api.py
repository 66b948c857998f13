"""Sends requests to WooCommerce's REST API. It finds out which address and which kind of login the shop takes."""

import json
from functools import partial
from typing import Any
from urllib.parse import urlencode

from oauthlib import oauth1

from catalog.importing.cells import html_as_text
from catalog.importing.schema import BadValue
from catalog.sources.connectors.base import Declined, Denied, Keys, refusal_of
from catalog.sources.connectors.http import Client, Response, basic_login


def route_url(address: str, route: str, query: dict[str, object], is_plain: bool) -> str:
    """With plain permalinks, WordPress takes the route as a parameter."""
    if is_plain:
        return f"{address}/?{urlencode({'rest_route': f'/{route}', **query})}"
    return f"{address}/wp-json/{route}?{urlencode(query)}".removesuffix("?")


class Api:
    def __init__(self, address: str, keys: Keys, client: Client) -> None:
        self._address, self._keys, self._client = address, keys, client
        # Basic needs HTTPS, and a host that passes the header on. OAuth needs neither, and puts no secret in a log.
        self._signs, self._is_plain, self._has_answered = not address.startswith("https:"), False, False

    def get(self, route: str, **query: object) -> Response:
        response = self._read(route, query)
        if not self._has_answered:
            if response.status in (200, 404) and response.json() is None:
                self._is_plain = True
                response = self._read(route, query)
            if response.status == 401:
                self._signs = not self._signs
                response = other if (other := self._read(route, query)).status != 401 else response
        self._has_answered = True
        return _checked(response, BadValue)

    def write(self, method: str, route: str, **fields: object) -> Any:
        """Sent once, and only after a `get`."""
        return _checked(self._send(method, route, {}, json.dumps(fields).encode()), Declined).json()

    def public(self, route: str, **query: object) -> Response:
        """For the Store API, which takes no key."""
        url = route_url(self._address, route, query, self._is_plain)
        return _checked(self._client.patiently(partial(self._client.send, "GET", url)), BadValue)

    def _read(self, route: str, query: dict[str, object]) -> Response:
        return self._client.patiently(partial(self._send, "GET", route, query))

    def _send(self, method: str, route: str, query: dict[str, object], body: bytes | None = None) -> Response:
        url = route_url(self._address, f"wc/v3/{route}", query, self._is_plain)
        headers = {"Accept": "application/json"} | ({"Content-Type": "application/json"} if body else {})
        if self._signs:
            signer = oauth1.Client(
                self._keys.key,
                self._keys.secret,
                signature_method=oauth1.SIGNATURE_HMAC_SHA256,
                signature_type=oauth1.SIGNATURE_TYPE_QUERY,
            )
            url = signer.sign(url, method)[0]
        else:
            headers |= basic_login(self._keys.key, self._keys.secret)
        return self._client.send(method, url, headers, body, has_keys=True)


def _checked(response: Response, refused: type[BadValue]) -> Response:
    if response.status in (200, 201) and response.body.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"[", b"{")):
        return response
    if not (isinstance(error := response.json(), dict) and "code" in error) or response.status in (429, 502, 503, 504):
        raise refusal_of(response)
    said = html_as_text(str(error.get("message", "")))[:200]
    if error["code"] == "rest_no_route":
        raise refused("WordPress answers there, but WooCommerce's API does not. Check that WooCommerce is active.")
    # WordPress's own error for a crash, which may have come after the work was done.
    if response.is_passing_failure and not error["code"].startswith("woocommerce_"):
        raise refusal_of(response)
    if response.status in (401, 403):
        raise (Denied if refused is BadValue else refused)(
            f"WooCommerce refused the key: “{said}” Check it under WooCommerce > Settings > Advanced > REST API."
        )
    raise refused(f"WooCommerce reported an error: “{said}”")
