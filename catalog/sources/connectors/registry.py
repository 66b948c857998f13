"""The platforms that a shop can be connected by."""

from catalog.sources.connectors.base import Connector
from catalog.sources.connectors.shopify.connector import Shopify
from catalog.sources.connectors.website.connector import Website
from catalog.sources.connectors.woocommerce.connector import WooCommerce

WEBSITE = "website"
CONNECTORS: dict[str, type[Connector]] = {WEBSITE: Website, "shopify": Shopify, "woocommerce": WooCommerce}
