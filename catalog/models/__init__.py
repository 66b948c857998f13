from catalog.models.entries import (
    Attribute,
    AttributeChoice,
    CatalogueState,
    Entry,
    EntryVersion,
    Faq,
    Item,
    Passage,
    Policy,
    Variant,
)
from catalog.models.sources import ApiToken, Feed, ImportRun, SharedUpload, Shop, ShopNotice, ShopProduct

__all__ = [
    "ApiToken",
    "Attribute",
    "AttributeChoice",
    "CatalogueState",
    "Entry",
    "EntryVersion",
    "Faq",
    "Feed",
    "ImportRun",
    "Item",
    "Passage",
    "Policy",
    "SharedUpload",
    "Shop",
    "ShopNotice",
    "ShopProduct",
    "Variant",
]
