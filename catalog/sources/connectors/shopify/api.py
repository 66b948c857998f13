"""Sends queries to Shopify's Admin GraphQL API. It sees to the token, throttling and paging."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import urlencode

from catalog.importing.schema import BadValue
from catalog.sources.connectors.base import Declined, Denied, Keys, refusal_of
from catalog.sources.connectors.http import Client, Response

VERSION = "2026-10"
MAX_THROTTLES = 20
MAX_PAGES = 2000
# A token lasts a day. It is kept in memory only, and asked for again when Shopify refuses it.
_tokens: dict[tuple[str, Keys], str] = {}


class Api:
    def __init__(self, address: str, keys: Keys, client: Client) -> None:
        self._address = address
        self._keys = keys
        self._client = client

    def query(self, text: str, **variables: Any) -> dict[str, Any]:
        body = json.dumps({"query": text, "variables": variables}).encode()
        for _ in range(MAX_THROTTLES):
            answer = self._answer(body, may_repeat=not text.lstrip().startswith("mutation"))
            errors = answer.get("errors")
            if not errors:
                return dict(answer["data"])
            codes = {(error.get("extensions") or {}).get("code") for error in errors}
            message = str(errors[0].get("message", ""))[:300]
            if "ACCESS_DENIED" in codes:
                _tokens.pop((self._address, self._keys), None)  # A new token may have a scope that was added since.
                raise Denied(
                    f"Shopify denied access: “{message}” Give the app that scope, or access to protected customer data."
                )
            # Throttling comes with the status 200, and means that nothing was run.
            if codes != {"THROTTLED"}:
                raise BadValue(f"Shopify reported an error: “{message}”")
            self._client.wait(_seconds_to_wait(answer))
        raise BadValue(
            "Shopify keeps throttling the app. If another program uses the same app, give it one of its own."
        )

    def change(self, text: str, **variables: Any) -> dict[str, Any]:
        """Runs a mutation, which must be named `result` and have its user errors named `errors`."""
        result = self.query(text, **variables)["result"]
        if errors := result["errors"]:
            raise Declined(f"Shopify refused: “{errors[0]['message'][:150]}”")
        return dict(result)

    def nodes(self, text: str, *path: str, **variables: Any) -> Iterator[dict[str, Any]]:
        """Yields every node of the connection at `path`. The query must take `$after`, and ask for `pageInfo`."""
        for _ in range(MAX_PAGES):
            connection = self.query(text, **variables)
            for name in path:
                connection = connection[name]
            yield from connection["nodes"]
            if not connection["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = connection["pageInfo"]["endCursor"]
        raise BadValue(f"Shopify's list has more than {MAX_PAGES:,} pages.")

    def _answer(self, body: bytes, may_repeat: bool) -> dict[str, Any]:
        for _ in range(2):
            headers = {"Content-Type": "application/json", "X-Shopify-Access-Token": self._token()}
            response = self._post(f"admin/api/{VERSION}/graphql.json", headers, body, may_repeat)
            if response.status != 401 or not _tokens.pop((self._address, self._keys), None):
                break
        if response.status == 401:
            raise BadValue(
                "Shopify no longer accepts the token. Check that the app is installed, and enter its keys again."
            )
        if response.status in (402, 423):
            raise BadValue("Shopify says that the shop is frozen or locked. See to that in Shopify.")
        return _json_object(response)

    def _token(self) -> str:
        token = self._keys.token or _tokens.get((self._address, self._keys))
        if token:
            return token
        form = {"grant_type": "client_credentials", "client_id": self._keys.key, "client_secret": self._keys.secret}
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        response = self._post("admin/oauth/access_token", headers, urlencode(form).encode(), may_repeat=True)
        if response.status in (400, 401):
            raise BadValue(
                "Shopify refused the client ID and secret. Check them, and that the app is installed on this shop."
            )
        new_token = _json_object(response)["access_token"]
        if not re.fullmatch("[!-~]+", new_token):
            raise _refusal(response)
        _tokens[self._address, self._keys] = new_token
        return str(new_token)

    def _post(self, path: str, headers: dict[str, str], body: bytes, may_repeat: bool) -> Response:
        send = partial(self._client.send, "POST", f"{self._address}/{path}", headers, body, has_keys=True)
        return self._client.with_retries(send) if may_repeat else send()


def _json_object(response: Response) -> dict[str, Any]:
    """Returns the JSON object of a successful response, and raises for any other response."""
    answer = response.json() if response.status == 200 else None
    if not isinstance(answer, dict):
        raise _refusal(response)
    return answer


def _refusal(response: Response) -> BadValue:
    error = refusal_of(response)
    return error if response.is_temporary_failure else BadValue(f"{error} Shopify's API is at NAME.myshopify.com.")


def _seconds_to_wait(answer: dict[str, Any]) -> float:
    cost = (answer.get("extensions") or {}).get("cost")
    if not cost:
        return 1
    bucket = cost["throttleStatus"]
    missing_points = float(cost["requestedQueryCost"]) - float(bucket["currentlyAvailable"])
    return min(60, max(0.05, missing_points / float(bucket["restoreRate"])))
