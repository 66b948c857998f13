"""Answers with the items that the ranked search finds, in the whole shop or in the list that was shown last."""

from collections.abc import Sequence
from dataclasses import replace

from catalog.text.words import name_words, singular
from conversations.assistant.plan import Gap, Items, Missing, Part, Remark
from conversations.assistant.planning.filtering import ALTERNATIVES, extreme_among
from conversations.assistant.planning.inquiry import EXACT, Candidate, Inquiry
from conversations.assistant.references.subjects import latest_group
from conversations.assistant.retrieval.scoring import FOUND, Query
from conversations.assistant.retrieval.search import Match, search_items

CLOSEST_SHOWN = 5
AS_GOOD = 0.1  # Items that score within this of the best are shown with it.


def by_search(inquiry: Inquiry) -> Candidate | None:
    question, is_named = inquiry.question, inquiry.subject.is_pointed_at
    is_wanted = inquiry.is_seeking or inquiry.prices_another_thing
    is_doubtful = question.is_asked and not is_wanted  # Such a question is more often about something else.
    stays_with_the_subject = is_named or (inquiry.items and (inquiry.asks or not question.says("question_word")))
    if not (inquiry.rest and inquiry.catalogue.lexicon.names) or (is_doubtful and stays_with_the_subject):
        return None
    found = (search_items(inquiry.catalogue, query).matches for query in _queries(inquiry))
    matches = max(filter(None, found), key=lambda each: each[0].score, default=())
    if not matches or (question.is_asked and inquiry.item and matches[0].record.id == inquiry.item.id):
        return None
    score = matches[0].score + 0.08 * (is_wanted and not question.is_asked) - 0.12 * inquiry.is_about_the_subject
    score -= is_doubtful * (0.27 if inquiry.items else 0.17)
    return Candidate(min(score, EXACT - 0.01), [_found(matches, inquiry)])


def by_narrowing(inquiry: Inquiry) -> Candidate | None:
    """Picks from the list in view: "which of those is waterproof?", "I'm a complete beginner"."""
    points = bool(inquiry.question.tagged("them")) or inquiry.question.says("one", "selecting")
    group = latest_group(inquiry.memory)
    if not (group.refs and inquiry.rest) or inquiry.subject.is_pointed_at or (inquiry.item and not points):
        return None
    within = replace(inquiry.conditions, entries=tuple(ref.entry for ref in group.refs))
    matches = search_items(inquiry.catalogue, inquiry.item_query(inquiry.question.tokens, within)).matches
    # A word that all of them have, such as their kind, picks none.
    least = min((match.coverage for match in matches), default=0)
    if not (fitting := [m for m in matches if m.coverage > least or (least == 1 and not inquiry.is_seeking)]):
        return None
    best = tuple(match.record for match in fitting if match.coverage >= fitting[0].coverage)
    score = fitting[0].score + (0.3 if points else 0.2 * (not inquiry.is_seeking))
    return Candidate(score, [Items(best, inquiry.cues)], group.origin)


def _found(matches: Sequence[Match], inquiry: Inquiry) -> Part:
    best = matches[0]
    least = max(best.score - AS_GOOD, min(FOUND, best.score))
    near = tuple(m.record for m in matches if m.score >= least and (m.coverage == 1 or best.coverage < 1))[
        :CLOSEST_SHOWN
    ]
    asks_if_sold = any(token.is_in("shop") for token in inquiry.question.tagged("seek"))
    name = name_words(f"{best.record.title} {best.record.category}")
    is_that = best.coverage == 1 and any(singular(token.word) in name for token in inquiry.rest)
    # The price of something that was not found is not the price of its neighbour.
    if (inquiry.prices_another_thing and not is_that) or (asks_if_sold and best.coverage < 0.3):
        return Missing(Gap.PRODUCT, alternatives=near[:ALTERNATIVES], asks=inquiry.cues)
    is_sure = best.coverage == 1 and best.is_sure and not (inquiry.conditions.shortest or inquiry.conditions.longest)
    if inquiry.order:
        return extreme_among(near, inquiry)
    return Items(near, inquiry.cues, Remark.NONE if is_sure else Remark.CLOSEST)


def _queries(inquiry: Inquiry) -> list[Query]:
    """The whole question, and the part after "I need" or "do you have" if that leaves out something."""
    question, tokens = inquiry.question, inquiry.question.tokens
    start = next((tokens.index(token) for token in question.tagged("seek", "wish", "any")), 0)
    part = tokens[start:] if start else [token for token in tokens if not token.is_aside]
    ways = [tokens, part] if 0 < sum(token.is_topic for token in part) < len(question.topic) else [tokens]
    named = tuple(item.id for item in inquiry.items if inquiry.subject.is_pointed_at)
    # Measures are not compared here, so such results are offered as the closest.
    conditions = replace(
        inquiry.conditions, excluded=inquiry.conditions.excluded + named, shortest=0, longest=0, unit=""
    )
    queries = [inquiry.item_query(way, conditions) for way in ways]
    if inquiry.item and inquiry.has_pronoun and question.says("purpose"):  # "A case for it".
        return [replace(query, text=f"{query.text} {inquiry.item.title}") for query in queries]
    return queries
