"""Takes the sources' labels, and the marks of the language and the outcome, out of a draft."""

import re
from dataclasses import dataclass

from conversations.assistant.check import Finding, Level
from conversations.assistant.evidence.evidence import Evidence
from conversations.assistant.model.prompt import EVIDENCE, MESSAGE, NOTES
from conversations.assistant.outcome import Outcome

THANKS = "thanks"
_MARK = r"(?:unknown|clarify|chat|thanks)"
_LABEL = re.compile(rf" ?[\[【](?:(?P<mark>{_MARK})|(?P<labels>E\d{{1,3}}(?: ?[,;] ?E?\d{{1,3}}){{0,20}}))[\]】]", re.I)
# It opens the reply. Some models put it after the other mark, or in the same brackets.
_LANGUAGE = re.compile(
    rf"\s*(?P<before>\[{_MARK}\])? ?\[(?P<language>[a-z]{{2,3}}(?:-[a-z]{{2,4}})?)(?:,? (?P<mark>{_MARK}))?\](?!\()",
    re.I,
)
# Small models write tags, placeholders and tool calls as text, or echo the prompt's headings.
_LEAK = re.compile(rf'</?[a-z_|]+>|\[[a-z][a-z /]*\](?!\()|\b[a-z]+_[a-z_]+\(|\{{\s*"|{EVIDENCE}|{NOTES}|{MESSAGE}')


@dataclass(frozen=True)
class Draft:
    text: str
    citations: tuple[tuple[int, int], ...] = ()  # A place in the text, and the entry that is cited there.
    mark: str = ""
    language: str = ""

    @property
    def outcome(self) -> Outcome | None:
        if self.mark == THANKS:
            return Outcome.CHAT
        return Outcome(self.mark) if self.mark else None


def read_draft(written: str, evidence: Evidence) -> Draft:
    language = ""
    mark = ""
    if opening := _LANGUAGE.match(written):
        language = opening["language"]
        mark = (opening["mark"] or "").lower()
        written = (opening["before"] or "") + written[opening.end() :]
    text = ""
    place = 0
    citations = []
    for match in _LABEL.finditer(written):
        text = (text + written[place : match.start()]).lstrip()
        place = match.end()
        mark = mark or (match["mark"] or "").lower()
        for number in re.findall(r"\d+", match["labels"] or ""):
            if source := evidence.id_at(int(number)):
                citations.append((len(text), source))
    return Draft((text + written[place:]).strip(), tuple(citations), mark, language)


def leaks_in(text: str) -> list[Finding]:
    """Returns a violation for the first tag, placeholder, tool call or prompt heading in the text, if it has one."""
    leak = _LEAK.search(text)
    if not leak:
        return []
    return [Finding(Level.FALSE, "format", *leak.span(), advice="This is not meant for a customer. Leave it out.")]
