"""Takes the entries' labels and the outcome's mark out of a draft."""

import re
from dataclasses import dataclass

from conversations.assistant.check import Finding, Level
from conversations.assistant.evidence.evidence import Evidence
from conversations.assistant.model.prompt import EVIDENCE, MESSAGE, NOTES
from conversations.assistant.offline.plan import Outcome

_LABEL = re.compile(
    r" ?[\[【](?:(?P<mark>unknown|clarify|chat)|(?P<labels>E\d{1,3}(?: ?[,;] ?E?\d{1,3}){0,20}))[\]】]", re.I
)
# Small models write tags, placeholders and tool calls as text, or echo the prompt's headings.
_LEAK = re.compile(rf'</?[a-z_|]+>|\[[a-z][a-z /]*\](?!\()|\b[a-z]+_[a-z_]+\(|\{{\s*"|{EVIDENCE}|{NOTES}|{MESSAGE}')


@dataclass(frozen=True)
class Draft:
    text: str
    citations: tuple[tuple[int, int], ...] = ()  # A place in the text, and the entry that is cited there.
    outcome: Outcome | None = None


def read_draft(written: str, evidence: Evidence) -> Draft:
    text = ""
    place = 0
    citations = []
    outcome = None
    for match in _LABEL.finditer(written):
        text = (text + written[place : match.start()]).lstrip()
        place = match.end()
        if match["mark"] and outcome is None:
            outcome = Outcome(match["mark"].lower())
        for number in re.findall(r"\d+", match["labels"] or ""):
            if entry := evidence.entry_at(int(number)):
                citations.append((len(text), entry))
    return Draft((text + written[place:]).strip(), tuple(citations), outcome)


def leaks_in(text: str) -> list[Finding]:
    """Returns a violation for the first tag, placeholder, tool call or prompt heading in the text, if it has one."""
    leak = _LEAK.search(text)
    return [Finding(Level.FALSE, "format", *leak.span(), "This is not meant for a customer.")] if leak else []
