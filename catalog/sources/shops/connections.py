"""A shop's address and keys, and the way to its connector."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import cast

import httpx

from catalog.importing.schema import BadValue
from catalog.models import Shop
from catalog.sources.connectors.base import ApiConnector, Connector, Keys, plain_errors
from catalog.sources.connectors.http import Client
from catalog.sources.connectors.registry import CONNECTORS
from desk import secrets

MAX_ADDRESS_LENGTH = 500
MAX_KEY_LENGTH = 500


def checked_address(written: str) -> str:
    """Returns a shop's address from what the owner pasted.

    That may lack https://, or be a page of Shopify's or WordPress's admin.
    """
    text = written.strip()
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        is_valid = (
            url.scheme in ("http", "https") and re.fullmatch(rb"[\w.:-]+", url.raw_host) and (url.port or 0) < 2**16
        )
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or len(text) > MAX_ADDRESS_LENGTH:
        raise BadValue(
            f"Give the shop's address, such as https://shop.example, in up to {MAX_ADDRESS_LENGTH} characters."
        )
    if url.userinfo:
        raise BadValue("Leave the name and password out of the address.")
    path = url.raw_path.decode().partition("?")[0]
    if url.host == "admin.shopify.com" and (store := re.match(r"/store/([\w-]+)", path)):
        return f"https://{store[1]}.myshopify.com"
    path = re.sub(r"/(?:admin|wp-admin|wp-json|products\.json|sitemap\.xml|index\.(?:html?|php))(?:/.*)?$", "", path)
    return f"{url.scheme}://{url.netloc.decode()}{path.rstrip('/')}"


def set_keys(shop: Shop, keys: Keys) -> None:
    """Checks the keys and sets them, encrypted, without saving the shop. Call it once the shop has its platform."""
    if not has_an_api(shop):
        shop.keys = ""
        shop.looks_up_orders = False
        shop.moves_money = False
        return
    if missing := CONNECTORS[shop.platform].missing_keys(keys):
        raise BadValue(f"Give {missing}.")
    if not all(re.fullmatch(f"[!-~]{{0,{MAX_KEY_LENGTH}}}", key) for key in asdict(keys).values()):
        raise BadValue(f"A key has no spaces or accents, and up to {MAX_KEY_LENGTH} characters. Copy it again.")
    shop.keys = secrets.encrypt(json.dumps(asdict(keys)))


def keys_of(shop: Shop) -> Keys:
    if not shop.keys:
        return Keys()
    text = secrets.decrypt(shop.keys)
    if text is None:
        raise BadValue("Its keys were saved under another secret key of the desk. Enter them again.")
    return Keys(**json.loads(text))


def has_an_api(shop: Shop) -> bool:
    return issubclass(CONNECTORS[shop.platform], ApiConnector)


@contextmanager
def connector_of(shop: Shop, seconds: float) -> Iterator[Connector]:
    """Opens the shop's connector. `seconds` limits all its requests together. Never hold a transaction round this."""
    keys = keys_of(shop)
    with plain_errors(keys), closing(Client(seconds)) as client:
        yield CONNECTORS[shop.platform](shop.location, keys, client)


@contextmanager
def api_of(shop: Shop, seconds: float) -> Iterator[ApiConnector]:
    if not has_an_api(shop):
        raise BadValue(f"The shop “{shop}” is no longer connected with its keys.")
    with connector_of(shop, seconds) as connector:
        yield cast(ApiConnector, connector)
