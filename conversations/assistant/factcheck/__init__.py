"""The two steps of the fact check that code takes: figures, then words. Pure, and linear in the length of its texts."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from conversations.assistant.factcheck.arithmetic import check_comparisons
from conversations.assistant.factcheck.draft import read_sentences
from conversations.assistant.factcheck.figures import FigureCheck
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.factcheck.variants import check_stock
from conversations.assistant.factcheck.verdict import CheckContext, Finding, Level, Similarities, Verdict
from conversations.assistant.factcheck.wording import WordingCheck

__all__ = ["CheckContext", "Finding", "Level", "Verdict", "check"]


def check(
    draft: str,
    context: CheckContext,
    similarities: Similarities | None = None,
    citations: Sequence[tuple[int, int]] = (),
) -> Verdict:
    """Without `similarities` only the figures are checked. `citations` are places in the draft, with entries' ids."""
    plain_draft = plain(draft)
    cited = [(bisect_left(plain_draft.origins, place), entry) for place, entry in citations]
    sentences = read_sentences(plain_draft.text, context, cited)
    figures = FigureCheck(sentences, context)
    found = list(figures.findings())
    for sentence in sentences:
        found += [*check_stock(sentence), *check_comparisons(sentence, context.today)]
    if similarities and sentences:
        found += WordingCheck(sentences, context, list(found), similarities).findings()
        if current := figures.left_uncorrected():
            found.append(Finding(Level.FALSE, "omission", sentences[0].start, sentences[0].end, current))

    def span(start: int, end: int) -> tuple[int, int]:
        return plain_draft.origins[start], plain_draft.origins[end - 1] + 1

    located = ((each, span(each.start, each.end)) for each in sorted(found, key=lambda each: each.start))
    return Verdict(
        tuple(replace(each, start=start, end=end) for each, (start, end) in located),
        tuple(span(each.start, each.end) for each in sentences),
        tuple(
            (plain_draft.origins[mention.start], mention.items[0].id)
            for each in sentences
            for mention in each.mentions
            if mention.is_sure and len(mention.items) == 1 and (mention.is_whole or not citations)
        ),
    )
