"""Stops a draft that goes along with a wrong figure which the customer asks to have confirmed."""

from catalog.figures import Kind
from catalog.text.words import words
from conversations.assistant.check.claims import Claim, Facts, Occurrence
from conversations.assistant.check.draft import Sentence, read_sentences
from conversations.assistant.check.passages import content_words, is_negated
from conversations.assistant.check.plain import plain
from conversations.assistant.check.verdict import Finding, Level
from conversations.assistant.language import AGREEMENT, LIGHT_ROOTS

LONGEST_READ = 1000  # A longer message asks for more than a confirmation.
_CONFIRMABLE = (Kind.MONEY, Kind.FREE, Kind.NUMBER, Kind.DATE, Kind.DURATION, Kind.PERCENT)


def check_agreement(sentences: list[Sentence], findings: list[Finding], facts: Facts) -> list[Finding]:
    """Returns a violation if the draft says yes to the wrong figure, or neither denies it nor gives the right one."""
    claim = _figure_to_confirm(facts)
    if not (sentences and claim and claim.rival):
        return []
    first = sentences[0]
    if not (_opens_with_yes(first) or _lets_it_stand(claim, claim.rival, sentences, findings)):
        return []
    advice = f"The customer's {claim.text} is wrong. Do not agree, and give the current figure."
    return [Finding(Level.FALSE, "agreement", first.start, first.end, claim.rival.passage.text, advice=advice)]


def _figure_to_confirm(facts: Facts) -> Claim | None:
    """The message's last figure, if the message asks nothing else, and the evidence has another value in its place."""
    question = plain(facts.context.question).text
    if len(question) > LONGEST_READ:
        return None
    sentences = read_sentences(question, facts.context, ())
    claims = [Claim(figure, sentence, facts) for sentence in sentences for figure in sentence.figures]
    if not claims or claims[-1].figure.kind not in _CONFIRMABLE:
        return None
    claim = claims[-1]
    _, clause_end = claim.sentence.clause_at(claim.figure.start)
    ending = question[clause_end:]  # Such as "right?", in any language.
    asks_more = len(words(ending)) > 1 and not content_words(ending) <= LIGHT_ROOTS
    if asks_more or "?" in question[: claim.figure.start] or _is_right(claim):
        return None
    return claim


def _is_right(claim: Claim) -> bool:
    """Whether an item that it may be about has the value, or the policy that it is about does."""
    entries = {item.id for item in claim.owners}
    if claim.rival:
        entries.add(claim.rival.passage.entry)
    return any(passage.entry in entries and not passage.is_former_price for passage, _ in claim.occurrences)


def _opens_with_yes(sentence: Sentence) -> bool:
    start, end = sentence.clause_at(sentence.start)
    opening = words(sentence.text[start:end])
    return bool(opening) and AGREEMENT.issuperset(opening)


def _lets_it_stand(claim: Claim, current: Occurrence, sentences: list[Sentence], findings: list[Finding]) -> bool:
    texts = [sentence.text[sentence.start : sentence.end] for sentence in sentences]
    if is_negated(texts[0]) or all(text.rstrip().endswith("?") for text in texts):
        return False
    kind = current.fact.figure.kind
    if claim.figure.kind is Kind.NUMBER:  # It may be a size, and no price at all.
        return not any(finding.attribute for finding in findings)
    return not any(finding.attribute and finding.kind in (kind, Kind.NUMBER) for finding in findings)
