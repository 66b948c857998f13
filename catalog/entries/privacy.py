"""The owner's decisions on which attributes customers may hear of."""

from collections.abc import Mapping

from django.db import transaction

from catalog.entries.snapshots import batches
from catalog.entries.versions import record_changes
from catalog.models import Attribute, AttributeChoice


def decisions() -> dict[str, bool]:
    """Whether each attribute that has been decided on is public."""
    choices = AttributeChoice.objects.exclude(is_public=False, is_confirmed=False)
    return dict(choices.order_by("name").values_list("name", "is_public"))


def unconfirmed() -> list[str]:
    """The attributes that items have, and that are public though nobody chose so."""
    choices = AttributeChoice.objects.filter(is_confirmed=False, name__in=Attribute.objects.values("name"))
    return list(choices.order_by("name").values_list("name", flat=True))


def remember(decided: Mapping[str, bool | None]) -> None:
    """Stores whether each attribute is public. A value of None forgets the decision."""
    for name, is_public in decided.items():
        if is_public is None:
            AttributeChoice.objects.filter(name=name).delete()
        else:
            AttributeChoice.objects.update_or_create(
                name=name[:200], defaults={"is_public": is_public, "is_confirmed": True}
            )


def make_private(name: str, author: str) -> int:
    """Takes the attribute off every item, and returns how many had it. Their earlier versions keep its values."""
    remember({name: False})
    ids = list(Attribute.objects.filter(name=name).values_list("entry_id", flat=True))
    for batch in batches(ids):
        with transaction.atomic():
            Attribute.objects.filter(name=name, entry_id__in=batch).delete()
            record_changes(batch, author)
    return len(ids)
