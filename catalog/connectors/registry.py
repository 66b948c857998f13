"""The platforms that a shop can be connected by."""

from catalog.connectors.base import Connector
from catalog.connectors.shopify.connector import Shopify
from catalog.connectors.website.connector import Website
from catalog.connectors.woocommerce.connector import WooCommerce

WEBSITE = "website"
CONNECTORS: dict[str, type[Connector]] = {WEBSITE: Website, "shopify": Shopify, "woocommerce": WooCommerce}
