"""The statuses of orders and parcels that most shops use."""

from collections.abc import Collection

from django.utils.translation import pgettext_lazy

UNSENT = ("pending", "paid", "processing")
SENT = ("shipped", "partly shipped", "fulfilled", "partly fulfilled", "completed", "delivered")
CLOSED = ("cancelled", "refunded")
ON_ITS_WAY = ("in transit", "out for delivery", "delayed", "not delivered")  # States of a parcel.
_WHOLE = {"partly shipped": "shipped", "partly fulfilled": "fulfilled"}
_COMMON = {
    "pending": pgettext_lazy("order status", "pending"),
    "paid": pgettext_lazy("order status", "paid"),
    "processing": pgettext_lazy("order status", "processing"),
    "shipped": pgettext_lazy("order status", "shipped"),
    "partly shipped": pgettext_lazy("order status", "partly shipped"),
    "in transit": pgettext_lazy("order status", "in transit"),
    "out for delivery": pgettext_lazy("order status", "out for delivery"),
    "delayed": pgettext_lazy("order status", "delayed"),
    "not delivered": pgettext_lazy("order status", "not delivered"),
    "delivered": pgettext_lazy("order status", "delivered"),
    "fulfilled": pgettext_lazy("order status", "fulfilled"),
    "completed": pgettext_lazy("order status", "completed"),
    "refunded": pgettext_lazy("order status", "refunded"),
    "cancelled": pgettext_lazy("order status", "cancelled"),
    "being cancelled": pgettext_lazy("order status", "being cancelled"),
}


def status_text(status: str) -> str:
    """Translates a common status. Any other is shown as the shop wrote it."""
    return str(_COMMON.get(status, status))


def is_among(status: str, allowed: Collection[str]) -> bool:
    """Whether the status is one of the allowed ones. An order that is partly shipped counts as shipped."""
    return status in allowed or _WHOLE.get(status) in allowed
