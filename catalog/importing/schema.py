"""The types that every file reader produces, and the errors that it raises."""

from dataclasses import dataclass, field
from typing import Any

from catalog.importing.advice import advised

MAX_PROBLEMS = 20
# A variation for "any size" is stored once for each size. All but the first have this between its key and the size.
ANY = "/any/"
ATTRIBUTE = "attribute"
PRIVATE = "private"
IGNORE = "ignore"
OPTION_PRICE = "option_price"
# What a column of a plain table can be read as, in the words of the form.
ROLES = {
    "name": "Name",
    "price": "Price that customers pay",
    OPTION_PRICE: "Price of this option, in a grid",
    "price_note": "Note on the price, such as “per month”",
    "billing": "How often the price is paid",
    "sale_price": "Sale price",
    "discount": "Discount to take off the price",
    "sale_starts": "Sale starts",
    "sale_ends": "Sale ends",
    "former_price": "Price before a reduction",
    "currency": "Currency",
    "sku": "SKU or code",
    "category": "Category",
    "description": "Description",
    "stock": "Stock",
    "active": "Published: yes or no",
    "status": "Status, in which Sold or Draft withdraws it",
    "withdrawn": "Withdrawn: yes or no",
    "unlisted": "Unlisted: yes or no",
    "url": "Link",
    "image": "Photo",
    "keywords": "Search words",
    ATTRIBUTE: "Detail that customers can ask about",
    PRIVATE: "Private: never tell customers",
    IGNORE: "Leave out of this import",
    "question": "FAQ: question",
    "answer": "FAQ: answer",
    "phrasings": "FAQ: other ways to ask",
    "id": "FAQ: key",
    "item": "FAQ: SKU of its item",
}
SUBSCRIPTION_NOTE = "for each payment of a subscription"  # Where the shop does not state the period.


class BadValue(ValueError):
    """One value cannot be read. The code that catches it adds the file and row."""


class ChoiceNeeded(BadValue):
    """Something that one option settles for the whole import, so it is asked once however many rows raise it."""

    def __init__(self, message: str, topic: str, **values: str) -> None:
        super().__init__(advised(message, topic, **values))
        self.topic = topic


class Doubt(BadValue):
    """An unattended read that seems wrong, and may be right after all."""

    def __init__(self, message: str) -> None:
        super().__init__(advised(message, "doubt"))


class ImportRefused(Exception):
    def __init__(self, *problems: str) -> None:
        self.problems = problems
        lines = list(problems[:MAX_PROBLEMS])
        if len(problems) > MAX_PROBLEMS:
            lines.append(f"… and {len(problems) - MAX_PROBLEMS} more.")
        super().__init__("\n".join(lines))


@dataclass(frozen=True)
class Options:
    """The operator's choices for what a file leaves open, such as its currency."""

    currency: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    encoding: str = ""
    shop_url: str = ""
    source: str = ""
    time_zone: str = "UTC"  # The desk's: times with an offset are turned into it.
    columns: dict[str, str] = field(default_factory=dict)  # Column name to role.
    publish: frozenset[str] = frozenset()  # The names of columns, sheets and rows that would be held back.
    replace_policies: bool = False
    key: str = ""  # For a document, in place of its file's name.
    # From the desk: the owner's decisions on which attributes are public.
    decided: dict[str, bool] = field(default_factory=dict)
    is_unattended: bool = False  # A feed's saved choices may be older than a decision to make an attribute private.


class Exact(str):
    """A number that the file stored as a number, so its point is a decimal point whatever the locale."""


class Emphasised(str):
    """Text that a spreadsheet sets in bold or across several columns."""


class Merged(str):
    """Text in a cell that is merged with the one above it."""


class Assumed(str):
    """The usual currency for a sign that several share. An item that already has one of them keeps its own."""

    possible: frozenset[str]


@dataclass(slots=True)
class IncomingEntry:
    """An entry as a file gives it. `fields` has only the file's columns, so an update leaves the others alone."""

    kind: str
    key: str
    where: str = field(compare=False)
    fields: dict[str, Any]
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Name to (kind, value); None, for an empty cell, removes the attribute.
    attributes: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    source: str = field(default="", compare=False)
    has_all_variants: bool = False  # If so, any other variant of the stored item is withdrawn.
    goes_by_sku: bool = False  # If so, each variant's key is a SKU, which may be stored under another item.

    def add_variant(self, key: str, variant: dict[str, Any]) -> None:
        if self.variants.setdefault(key, variant) != variant:
            raise BadValue(f"an earlier row has the same key ({key}) with other values.")


@dataclass
class Reading:
    """What was read from an import's files: the entries, the problems, and what the preview shows."""

    entries: list[IncomingEntry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_encoding_assumed: bool = False
    replaces_policies: bool = False  # Whether a new policy withdraws an older one of the same title.
    # The files and folders that were named: --replace looks for what came from these before.
    sources: list[str] = field(default_factory=list)
    # For the preview: what each file was taken for, and each column of a plain table.
    formats: dict[str, str] = field(default_factory=dict)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    # The columns, sheets and rows that were left out as private, by the name that publishes them.
    held_back: dict[str, dict[str, str]] = field(default_factory=dict)
    decided: dict[str, bool] = field(default_factory=dict)  # Attributes that this import makes public or private.
    missing: list[str] = field(default_factory=list)  # The names of what an earlier copy of the file had besides.
    absent: set[int] = field(default_factory=set)  # The ids of the stored entries that go, unless this import has them.
    # A shop's pages, for the owner to choose from.
    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    questions: set[str] = field(default_factory=set)  # The topics of the choices that were already asked for.

    def add_problem(self, where: str, error: BadValue) -> None:
        if isinstance(error, ChoiceNeeded):
            if error.topic in self.questions:
                return
            self.questions.add(error.topic)
        self.problems.append(f"{where}: {error}")

    def hold_back(self, name: str, label: str, example: str, reason: str) -> None:
        self.held_back.setdefault(name, {"label": label, "example": example[:80], "reason": reason})
