"""The types that every file reader produces, and the errors that it raises."""

from dataclasses import dataclass, field
from typing import Any

MAX_PROBLEMS = 20


class BadValue(ValueError):
    """One value cannot be read. The code that catches it adds the file and row."""


class ImportRefused(Exception):
    def __init__(self, *problems: str) -> None:
        self.problems = problems
        more = [f"… and {len(problems) - MAX_PROBLEMS} more."] if len(problems) > MAX_PROBLEMS else []
        super().__init__("\n".join([*problems[:MAX_PROBLEMS], *more]))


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


class Exact(str):
    """A number that the file stored as a number, so its point is a decimal point whatever the locale."""


class Assumed(str):
    """The usual currency for a sign that several share. An item that already has one of them keeps its own."""

    possible: frozenset[str]


@dataclass(slots=True)
class IncomingEntry:
    """Only the columns that the file has are in `fields`, so an update leaves the others alone."""

    kind: str
    key: str
    where: str = field(compare=False)
    fields: dict[str, Any]
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Name to (kind, value); None, for an empty cell, removes the attribute.
    attributes: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    source: str = field(default="", compare=False)

    def add_variant(self, key: str, variant: dict[str, Any]) -> None:
        if self.variants.setdefault(key, variant) != variant:
            raise BadValue(f"an earlier row has the same key ({key}) with other values.")


@dataclass
class Reading:
    entries: list[IncomingEntry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_encoding_assumed: bool = False
    # The files and folders that were named: --replace looks for what came from these before.
    sources: list[str] = field(default_factory=list)
    # For the preview: what each file was taken for, and each column of a plain table.
    formats: dict[str, str] = field(default_factory=dict)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
