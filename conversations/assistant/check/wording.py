"""Code does not judge words. It doubts every sentence that says more than an item's price or stock."""

from bisect import bisect_left

from catalog.figures import Kind
from catalog.figures.scanner import blank
from catalog.text.words import words
from conversations.assistant.attributes import PRICE, STOCK
from conversations.assistant.check.draft import Sentence, items_of
from conversations.assistant.check.verdict import CheckContext, Finding, Level
from conversations.assistant.formatting import is_sold_out
from conversations.assistant.language import LINKING_WORDS

WORDING = "wording"


def doubt_wording(sentences: list[Sentence], findings: list[Finding], context: CheckContext) -> list[Finding]:
    """Returns a doubt for each sentence that needs a second opinion. `findings` are those of its figures and stock."""
    in_order = sorted(findings, key=lambda finding: finding.start)
    starts = [finding.start for finding in in_order]
    doubts = []
    for sentence in sentences:
        own = in_order[bisect_left(starts, sentence.start) : bisect_left(starts, sentence.end)]
        if reason := _reason_to_doubt(sentence, own, context):
            doubts.append(Finding(Level.DOUBTED, WORDING, sentence.start, sentence.end, reason))
    return doubts


def _reason_to_doubt(sentence: Sentence, findings: list[Finding], context: CheckContext) -> str:
    if not _is_only_price_or_stock(sentence, findings):
        return "Its words are for the second opinion."
    items = items_of(sentence.mentions) or sentence.implied_items
    if any(item.id not in context.subjects for item in items):
        return "The message may be about another item."
    if any(map(is_sold_out, items)) and all(finding.kind != STOCK for finding in findings):
        return "The item is sold out."
    return ""


def _is_only_price_or_stock(sentence: Sentence, findings: list[Finding]) -> bool:
    """Whether it is a name or "it", with nothing but a price, a SKU or stock that code found in that item's entry."""
    if not findings or not all(mention.is_sure for mention in sentence.mentions):
        return False
    if not all(finding.attribute in (PRICE, STOCK) or finding.kind == Kind.CODE for finding in findings):
        return False
    spans = [(finding.start - sentence.start, finding.end - sentence.start) for finding in findings]
    rest = blank(sentence.masked[sentence.start : sentence.end], spans)
    return LINKING_WORDS.issuperset(words(rest))
