"""Decides, for every format, whether customers may hear of a column. What they may not is never stored on an item."""

from enum import Enum

from catalog.entries.privacy import unconfirmed
from catalog.importing.headings import FORMATS, column_name, is_known_public, speaks_of_costs
from catalog.importing.schema import ATTRIBUTE, IGNORE, PRIVATE, Options, Reading

ALL = "all"  # In place of a name to publish: every visible column.
HIDDEN = "It is hidden."
UNKNOWN = "It is not known to be public."
MADE_PRIVATE = "You made it private."


class Use(Enum):
    TOLD = "told"
    REMOVED = "removed"
    LEFT_OUT = "left out"


def reason_against(heading: str) -> str:
    """Why a visible column with this heading is held back, or ""."""
    return "" if is_known_public(heading) else UNKNOWN


def reason_against_shown(name: str) -> str:
    """Why an attribute that the shop's own pages show is held back, or "".

    Being shown does not prove it public: WooCommerce shows each new attribute unless told not to.
    """
    return UNKNOWN if speaks_of_costs(name) else ""


def decide(name: str, heading: str, example: str, reason: str, options: Options, reading: Reading) -> Use:
    """Decides whether customers are told of a column, and notes in the reading what was decided or held back.

    The owner's choice comes first, then their earlier decision, then the `reason` to hold it back, if any.
    """
    names = [column_name(name), column_name(heading)]
    chosen = options.columns.get(names[0]) or options.columns.get(names[1])
    was_public = options.decided.get(name)
    if chosen == IGNORE:
        return Use.LEFT_OUT
    is_asked_for = chosen == ATTRIBUTE or not options.publish.isdisjoint(names)
    is_overruled = options.is_unattended and was_public is False
    if chosen == PRIVATE:
        reading.decided[name] = False
    elif is_asked_for and not is_overruled:
        reading.decided[name] = True
        return Use.TOLD
    if chosen == PRIVATE or was_public is False:
        use = Use.REMOVED
        reason = MADE_PRIVATE
    elif not reason or (was_public and reason != HIDDEN):
        return Use.TOLD
    elif ALL in options.publish and reason != HIDDEN:
        reading.decided[name] = True
        return Use.TOLD
    else:
        use = Use.LEFT_OUT
    if example:
        reading.hold_back(names[0], heading, example, reason)
    return use


def attributes_to_decide() -> list[str]:
    """Returns the attributes that customers can ask about, though neither chosen by the owner nor known as public."""
    return [name for name in unconfirmed() if reason_against(name) and not FORMATS["items"].columns_for([name])]
