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
    """Returns a heading in snake case, so that "Starts on", "startsOn" and "STARTS-ON" are all "starts_on"."""
    split = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", heading)
    return re.sub(r"[\W_]+", "_", split.casefold()).strip("_")


def pattern_of(entries: Iterable[str]) -> str:
    """Returns a pattern that matches any of the entries. In an entry, {name} stands for that list under [words]."""
    either = f"(?:{'|'.join(entries)})"
    return re.sub(r"\{([a-z_]+)\}", lambda name: pattern_of(_DATA["words"][name[1]]), either)


_WORDS = {name: re.compile(rf"(?:^|_){pattern_of(entries)}(?=_|$)") for name, entries in _DATA["words"].items()}
PRICE_HEADINGS = {rank: re.compile(pattern_of(entries)) for rank, entries in _DATA["prices"].items()}
_QUALIFIER = pattern_of(_PUBLIC["qualifiers"])
_PUBLIC_HEADING = re.compile(f"(?:{_QUALIFIER}_){{0,3}}{pattern_of(_PUBLIC['headings'])}(?:_{_QUALIFIER}){{0,3}}")
PERIODS: dict[str, str] = _DATA["periods"]
UNITS: dict[str, tuple[int, str]] = _DATA["units"]


def has_word(text: str, kind: str) -> bool:
    """Whether the text has a word of this kind, which is one of the lists under [words]."""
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
        self._roles: dict[str, list[re.Pattern[str]]] = {}
        for role, entries in data["roles"].items():
            self._roles[role] = [re.compile(pattern_of([entry])) for entry in entries]
        self._roles_of = lru_cache(maxsize=4096)(self._look_up)

    def columns_for(self, names: Iterable[str]) -> dict[str, str]:
        """Each role with the column that fits it best, in the order of the columns."""
        candidates = []
        for place, name in enumerate(names):
            for rank, role in self._roles_of(name):
                candidates.append((rank, place, role, name))
        # The best come last, and so overwrite the others.
        best = {role: (place, name) for _, place, role, name in sorted(candidates, reverse=True)}
        return {role: best[role][1] for role in sorted(best, key=best.__getitem__)}

    def is_header(self, names: Iterable[str]) -> bool:
        columns = self.columns_for(names)
        return any(roles <= columns.keys() for roles in self._known_by)

    def custom_attribute(self, heading: str) -> str:
        """The name of the attribute that a shop added under this heading, or ""."""
        for pattern in self._custom:
            if match := pattern.fullmatch(heading):
                return column_name(match[1])
        return ""

    def is_public(self, heading: str) -> bool:
        return any(pattern.fullmatch(heading) for pattern in self._public)

    def _look_up(self, name: str) -> list[tuple[int, str]]:
        """Returns each role that a column's name fits, after its rank. A "#" in a role takes the number in the name."""
        if len(name) >= 200:
            return []
        roles = []
        for role, patterns in self._roles.items():
            for rank, pattern in enumerate(patterns):
                if match := pattern.fullmatch(name):
                    numbered_role = role.replace("#", match[1]) if "#" in role else role
                    roles.append((rank, numbered_role))
        return roles


FORMATS = {key: Format(data) for key, data in _DATA["formats"].items()}
