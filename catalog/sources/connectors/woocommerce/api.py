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
    """Returns the address of an API route. With plain permalinks (`is_plain`), the route is a query parameter."""
    if is_plain:
        return f"{address}/?{urlencode({'rest_route': f'/{route}', **query})}"
    return f"{address}/wp-json/{route}?{urlencode(query)}".removesuffix("?")


class Api:
    def __init__(self, address: str, keys: Keys, client: Client) -> None:
        self._address = address
        self._keys = keys
        self._client = client
        # Basic needs HTTPS, and a host that passes the header on. OAuth needs neither, and puts no secret in a log.
        self._uses_oauth = not address.startswith("https:")
        self._is_plain = False  # Whether the site has plain permalinks.
        self._has_answered = False

    def get(self, route: str, **query: object) -> Response:
        """Reads a route. The first call tries the other form of address, and the other kind of login, if need be."""
        response = self._read(route, query)
        if not self._has_answered:
            if response.status in (200, 404) and response.json() is None:
                self._is_plain = True
                response = self._read(route, query)
            if response.status == 401:
                self._uses_oauth = not self._uses_oauth
                retry = self._read(route, query)
                if retry.status != 401:
                    response = retry
        self._has_answered = True
        return _checked(response, BadValue)

    def write(self, method: str, route: str, **fields: object) -> Any:
        """Sends a change, with no retry. Call it only after a `get`, which finds the right address and login."""
        response = self._send(method, route, {}, json.dumps(fields).encode())
        return _checked(response, Declined).json()

    def public(self, route: str, **query: object) -> Response:
        """Reads a route of the Store API, which takes no key."""
        url = route_url(self._address, route, query, self._is_plain)
        response = self._client.with_retries(partial(self._client.send, "GET", url))
        return _checked(response, BadValue)

    def _read(self, route: str, query: dict[str, object]) -> Response:
        return self._client.with_retries(partial(self._send, "GET", route, query))

    def _send(self, method: str, route: str, query: dict[str, object], body: bytes | None = None) -> Response:
        url = route_url(self._address, f"wc/v3/{route}", query, self._is_plain)
        headers = {"Accept": "application/json"}
        if body:
            headers["Content-Type"] = "application/json"
        if self._uses_oauth:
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


def _checked(response: Response, error_class: type[BadValue]) -> Response:
    """Returns a successful JSON response, and raises for any other. `error_class` is for WooCommerce's refusals."""
    if response.status in (200, 201) and response.body.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"[", b"{")):
        return response
    error = response.json()
    is_an_api_error = isinstance(error, dict) and "code" in error
    if not is_an_api_error or response.status in (429, 502, 503, 504):
        raise refusal_of(response)
    message = html_as_text(str(error.get("message", "")))[:200]
    if error["code"] == "rest_no_route":
        raise error_class("WordPress answers there, but WooCommerce's API does not. Check that WooCommerce is active.")
    # WordPress's own error for a crash, which may have come after the work was done.
    if response.is_temporary_failure and not error["code"].startswith("woocommerce_"):
        raise refusal_of(response)
    if response.status in (401, 403):
        denial_class = Denied if error_class is BadValue else error_class
        raise denial_class(
            f"WooCommerce refused the key: “{message}” Check it under WooCommerce > Settings > Advanced > REST API."
        )
    raise error_class(f"WooCommerce reported an error: “{message}”")


def read_settings(api: Api, group: str) -> dict[str, str]:
    settings = api.get(f"settings/{group}", _fields="id,value").json()
    return {setting["id"]: setting["value"] for setting in settings}
