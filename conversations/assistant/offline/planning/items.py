"""Answers with the items that the ranked search finds, in the whole shop or in the list that was shown last."""

from collections.abc import Sequence
from dataclasses import replace

from catalog.text.words import name_words, singular
from conversations.assistant.evidence.scoring import FOUND, Query
from conversations.assistant.evidence.search import Match, search_items
from conversations.assistant.offline.plan import Gap, Items, Missing, Part, Remark
from conversations.assistant.offline.planning.filtering import ALTERNATIVES, extreme_among
from conversations.assistant.offline.planning.inquiry import EXACT, Candidate, Inquiry
from conversations.assistant.offline.references.subjects import latest_group

CLOSEST_SHOWN = 5
AS_GOOD = 0.1  # Items that score within this of the best are shown with it.


def by_search(inquiry: Inquiry) -> Candidate | None:
    """Searches all of the shop's items."""
    question = inquiry.question
    if not (inquiry.search_words and inquiry.catalogue.lexicon.names):
        return None
    wants_an_item = inquiry.is_seeking or inquiry.prices_another_thing
    is_doubtful = question.is_asked and not wants_an_item  # Such a question is more often about something else.
    may_ask_of_items = inquiry.items and (inquiry.asks or not question.says("question_word"))
    if is_doubtful and (inquiry.subject.is_pointed_at or may_ask_of_items):
        return None
    matches = _best_matches(inquiry)
    if not matches or (question.is_asked and inquiry.item and matches[0].record.id == inquiry.item.id):
        return None
    score = matches[0].score
    if wants_an_item and not question.is_asked:
        score += 0.08
    if inquiry.is_about_the_subject:
        score -= 0.12
    if is_doubtful:
        score -= 0.27 if inquiry.items else 0.17
    return Candidate(min(score, EXACT - 0.01), [_part_for(matches, inquiry)])


def _best_matches(inquiry: Inquiry) -> tuple[Match, ...]:
    """The matches of the query whose first match scores highest."""
    best: tuple[Match, ...] = ()
    for query in _queries(inquiry):
        matches = search_items(inquiry.catalogue, query).matches
        if matches and (not best or matches[0].score > best[0].score):
            best = matches
    return best


def by_narrowing(inquiry: Inquiry) -> Candidate | None:
    """Picks from the list in view: "which of those is waterproof?", "I'm a complete beginner"."""
    points_at_list = bool(inquiry.question.tagged("them")) or inquiry.question.says("one", "selecting")
    group = latest_group(inquiry.memory)
    if not (group.refs and inquiry.search_words):
        return None
    if inquiry.subject.is_pointed_at or (inquiry.item and not points_at_list):
        return None
    conditions = replace(inquiry.conditions, entries=tuple(ref.entry for ref in group.refs))
    matches = search_items(inquiry.catalogue, inquiry.item_query(inquiry.question.tokens, conditions)).matches
    # A word that all of them have, such as their kind, picks none.
    least_coverage = min((match.coverage for match in matches), default=0)
    all_fit = least_coverage == 1 and not inquiry.is_seeking
    picks = [match for match in matches if all_fit or match.coverage > least_coverage]
    if not picks:
        return None
    records = tuple(match.record for match in picks if match.coverage >= picks[0].coverage)
    score = picks[0].score
    if points_at_list:
        score += 0.3
    elif not inquiry.is_seeking:
        score += 0.2
    return Candidate(score, [Items(records, inquiry.cues)], group.origin)


def _part_for(matches: Sequence[Match], inquiry: Inquiry) -> Part:
    """Shows the best matches, or offers them as alternatives if they are not the thing that was asked for."""
    best = matches[0]
    least_score = max(best.score - AS_GOOD, min(FOUND, best.score))
    good_matches = [match for match in matches if match.score >= least_score]
    if best.coverage >= 1:
        good_matches = [match for match in good_matches if match.coverage == 1]
    closest = tuple(match.record for match in good_matches[:CLOSEST_SHOWN])

    asks_if_sold = any(token.is_in("shop") for token in inquiry.question.tagged("seek"))
    best_name = name_words(f"{best.record.title} {best.record.category}")
    is_the_thing = best.coverage == 1 and any(singular(token.word) in best_name for token in inquiry.search_words)
    # The price of something that was not found is not the price of its neighbour.
    if (inquiry.prices_another_thing and not is_the_thing) or (asks_if_sold and best.coverage < 0.3):
        return Missing(Gap.PRODUCT, alternatives=closest[:ALTERNATIVES], asks=inquiry.cues)
    if inquiry.order:
        return extreme_among(closest, inquiry)
    is_sure = best.coverage == 1 and best.is_sure and not (inquiry.conditions.shortest or inquiry.conditions.longest)
    return Items(closest, inquiry.cues, Remark.NONE if is_sure else Remark.CLOSEST)


def _queries(inquiry: Inquiry) -> list[Query]:
    """A query for the whole question, and one for the part after "I need" or "do you have" if that says less."""
    question = inquiry.question
    tokens = question.tokens
    openers = question.tagged("seek", "wish", "any")
    start = tokens.index(openers[0]) if openers else 0
    request = tokens[start:] if start else [token for token in tokens if not token.is_aside]
    wordings = [tokens]
    if 0 < len([token for token in request if token.is_topic]) < len(question.topic):
        wordings.append(request)

    excluded = inquiry.conditions.excluded
    if inquiry.subject.is_pointed_at:
        excluded += tuple(item.id for item in inquiry.items)
    # Measures are not compared here, so such results are offered as the closest.
    conditions = replace(inquiry.conditions, excluded=excluded, shortest=0, longest=0, unit="")
    queries = [inquiry.item_query(wording, conditions) for wording in wordings]
    if inquiry.item and inquiry.has_pronoun and question.says("purpose"):  # "A case for it".
        return [replace(query, text=f"{query.text} {inquiry.item.title}") for query in queries]
    return queries
