"""Looks a heading up in `headings.toml` and `public_headings.toml`."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import Any

LONGEST_READ = 500  # Of a heading. Some of the patterns take quadratic time.
_DATA = tomllib.loads(files(__package__).joinpath("headings.toml").read_text(encoding="utf-8"))
_PUBLIC = tomllib.loads(files(__package__).joinpath("public_headings.toml").read_text(encoding="utf-8"))


def column_name(heading: str) -> str:
    """One name for "Starts on", "starts_on", "startsOn" and "STARTS-ON"."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", heading).casefold()).strip("_")


def pattern_of(entries: Iterable[str]) -> str:
    either = f"(?:{'|'.join(entries)})"
    return re.sub(r"\{([a-z_]+)\}", lambda name: pattern_of(_DATA["words"][name[1]]), either)


_WORDS = {name: re.compile(rf"(?:^|_){pattern_of(entries)}(?=_|$)") for name, entries in _DATA["words"].items()}
PRICE_HEADINGS = {rank: re.compile(pattern_of(entries)) for rank, entries in _DATA["prices"].items()}
_QUALIFIER = pattern_of(_PUBLIC["qualifiers"])
_PUBLIC_HEADING = re.compile(f"(?:{_QUALIFIER}_){{0,3}}{pattern_of(_PUBLIC['headings'])}(?:_{_QUALIFIER}){{0,3}}")
PERIODS: dict[str, str] = _DATA["periods"]
UNITS: dict[str, tuple[int, str]] = _DATA["units"]


def has_word(text: str, kind: str) -> bool:
    """`kind` is one of the lists under [words]."""
    return bool(_WORDS[kind].search(column_name(text[:LONGEST_READ])))


def without_words(text: str, kind: str) -> str:
    return _WORDS[kind].sub("", column_name(text[:LONGEST_READ])).strip("_")


def is_known_public(heading: str) -> bool:
    """Whether any shop would tell its customers what stands under this heading."""
    return bool(_PUBLIC_HEADING.fullmatch(column_name(heading[:LONGEST_READ])))


def speaks_of_costs(text: str) -> bool:
    """Whether a title or a note may be about what the shop pays or earns."""
    return has_word(text, "trade") or (has_word(text, "cost") and not is_known_public(text))


class Format:
    """The columns of one kind of table."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.name: str = data.get("name", "Table")
        self._known_by = [set(roles) for roles in data.get("known_by", ())]
        self._custom = [re.compile(entry) for entry in data.get("custom", ())]
        self._public = [re.compile(entry) for entry in data.get("public", ())]
        self._roles = {role: [re.compile(pattern_of([e])) for e in entries] for role, entries in data["roles"].items()}
        self._roles_of = lru_cache(maxsize=4096)(self._look_up)

    def columns_for(self, names: Iterable[str]) -> dict[str, str]:
        """Each role with the column that fits it best, in the order of the columns."""
        found = sorted(
            (rank, place, role, name) for place, name in enumerate(names) for rank, role in self._roles_of(name)
        )
        best = {role: (place, name) for _, place, role, name in reversed(found)}
        return {role: best[role][1] for role in sorted(best, key=best.__getitem__)}

    def is_header(self, names: Iterable[str]) -> bool:
        found = self.columns_for(names)
        return any(roles <= found.keys() for roles in self._known_by)

    def custom_attribute(self, heading: str) -> str:
        """The name of the attribute that a shop added under this heading, or ""."""
        return next((column_name(found[1]) for each in self._custom if (found := each.fullmatch(heading))), "")

    def is_public(self, heading: str) -> bool:
        return any(each.fullmatch(heading) for each in self._public)

    def _look_up(self, name: str) -> list[tuple[int, str]]:
        """A role with "#" in it takes the number in the heading."""
        return [
            (rank, role.replace("#", found[1]) if "#" in role else role)
            for role, patterns in self._roles.items()
            for rank, pattern in enumerate(patterns)
            if len(name) < 200 and (found := pattern.fullmatch(name))
        ]


FORMATS = {key: Format(data) for key, data in _DATA["formats"].items()}
