"""The search: from a text and filters to scored entries, read from SQL on this turn."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from catalog.records import ITEM_FAQS, ITEMS, POLICY, SHOP_TEXTS, Filter, Hit, Record
from catalog.text.terms import LABEL, label_terms, text_terms
from catalog.text.words import name_words, words
from conversations.assistant.language import TOPICS, with_synonyms
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval import listing
from conversations.assistant.retrieval.examples import resemblances
from conversations.assistant.retrieval.scoring import FOUND, SURE, Query

RANKED_WHOLE = 120  # If no more items than this meet the filters, all of them are ranked.


@dataclass(frozen=True)
class Match:
    record: Record
    score: float
    coverage: float = 1  # How much of the query's words the entry has, from 0 to 1.
    sections: tuple[int, ...] = (0,)  # Of a policy or FAQ: the best section, then those about as good.

    @property
    def is_sure(self) -> bool:
        """ "Gift wrapping" is near to "gift cards" in meaning, so a sure match also needs most of the words."""
        return self.score >= (SURE if self.coverage >= 0.6 else SURE + 0.3)


@dataclass(frozen=True)
class Results:
    matches: tuple[Match, ...] = ()  # The best first.
    total: int = 0  # With filters alone, all the items that meet them. With a text, the matches that were seen.


def search(catalogue: Catalogue, query: Query, limit: int = listing.PAGE) -> Results:
    """Items, policies and FAQs in one ranking. Filters are for items, so with any only items are found."""
    items = search_items(catalogue, query, limit)
    texts = search_texts(catalogue, query) if query.conditions == Filter() else []
    ranked = sorted([*items.matches, *texts], key=lambda match: -match.score)
    return Results(tuple(ranked[:limit]), items.total + sum(match.score >= FOUND for match in texts))


def search_items(catalogue: Catalogue, query: Query, limit: int = listing.PAGE) -> Results:
    conditions = listing.for_sql(query.conditions, catalogue)
    if not query.text:
        records, total = listing.page(conditions, limit, catalogue)
        return Results(tuple(Match(record, 1, 1) for record in records), total)
    counts, scored = catalogue.frequencies(ITEMS), {}
    exact = {ref.entry: ref.offers for ref in catalogue.lexicon.named(query.text)}
    for hit in _item_hits(catalogue, query, conditions, set(exact)):
        if (name := catalogue.lexicon.names.get(hit.entry)) and name.is_available:
            labels = frozenset(text_terms(" ".join(term[1:] for term in hit.terms if term.startswith(LABEL))))
            coverage, title = query.share_in(hit.terms, counts), frozenset(text_terms(" ".join(name.words)))
            shared = 0.15 * coverage + 0.15 * query.share_in(labels, counts) + 0.15 * query.share_of(title, counts)
            scored[hit.entry] = (
                0.22 + 0.1 * counts.smallness + hit.similarity + shared + (hit.entry in exact),
                coverage,
            )
    ids = sorted(scored, key=lambda id_: (-scored[id_][0], id_))
    if conditions != Filter() and ids:
        allowed = {ref.entry for ref in catalogue.matching_offers(replace(conditions, entries=tuple(ids)))}
        ids = [id_ for id_ in ids if id_ in allowed]
    records = listing.read_matching(ids[:limit], conditions, catalogue)
    records = [each.narrowed(exact[each.id]) if exact.get(each.id) else each for each in records]
    matches = tuple(Match(record, *scored[record.id]) for record in records if record.is_available)
    return Results(matches, sum(scored[id_][0] >= FOUND for id_ in ids))


def _item_hits(catalogue: Catalogue, query: Query, conditions: Filter, exact: set[int]) -> list[Hit]:
    terms = [*label_terms(words(query.keywords or "")), *query.terms_and_synonyms]
    if conditions == Filter():
        hits = catalogue.search(ITEMS, query.text, query.terms_and_synonyms)
    elif len(ids := catalogue.filter(replace(conditions, order=""), RANKED_WHOLE + 1)) <= RANKED_WHOLE:
        return catalogue.search_entries(ITEMS, query.text, terms, ids)
    else:
        hits = catalogue.search(ITEMS, query.text, query.terms_and_synonyms, RANKED_WHOLE)
    return hits + catalogue.search_entries(ITEMS, query.text, terms, sorted(exact - {hit.entry for hit in hits}))


def search_texts(catalogue: Catalogue, query: Query, within: Sequence[int] = ()) -> list[Match]:
    """The shop's policies and FAQs, or only the entries `within`."""
    if within:
        return _ranked(catalogue, query, catalogue.search_entries(SHOP_TEXTS, query.text, query.terms, within))
    terms = [*query.terms_and_synonyms, *sorted(_topic_of(catalogue, query)[0])]
    return _ranked(catalogue, query, catalogue.search(SHOP_TEXTS, query.text, terms))


def search_faqs_of(catalogue: Catalogue, query: Query, item: Record) -> list[Match]:
    hits = catalogue.search_entries(ITEM_FAQS, query.text, query.terms, faqs := catalogue.faqs_of(item.id))
    # The item is known, so less is asked of the words. The more FAQs it has, the likelier that one is meant.
    bonus = 0.22 + 0.2 * min(1, len(faqs) / 15)
    return [replace(match, score=match.score + bonus) for match in _ranked(catalogue, query, hits)]


def _ranked(catalogue: Catalogue, query: Query, hits: list[Hit]) -> list[Match]:
    if not hits:
        return []
    counts, (topic, weight) = catalogue.frequencies(SHOP_TEXTS), _topic_of(catalogue, query)
    records = {record.id: record for record in catalogue.read(hit.entry for hit in hits) if record.active}
    answers: defaultdict[str, list[tuple[float, float, Hit]]] = defaultdict(list)
    for hit in hits:
        if (record := records.get(hit.entry)) and hit.section < len(record.sections):
            coverage = query.share_in(hit.terms, counts)
            if not topic.isdisjoint(hit.terms):  # "Amex" is as good as "card".
                coverage = max(coverage, 0.7 * query.share_in(hit.terms | topic, counts))
            score = hit.similarity + 0.1 * coverage + 0.2 * query.share_of(hit.terms, counts)
            on_topic = weight * sum(not topic.isdisjoint(terms) for terms in (text_terms(record.title), hit.terms))
            if record.kind == POLICY:  # Prose is never as near to a question as another question is.
                score += 0.17 + 0.2 * coverage + 0.12 * on_topic
            else:  # Among many questions, some are near by chance.
                score += (0.17 + 0.1 * on_topic) * counts.sparseness - 0.1
            score += name_words(record.title) == name_words(query.text)  # An exact name wins.
            answers[record.body].append((score, coverage, hit))  # Equal answers are one answer.
    matches = [_merged(found, records, query) for found in answers.values()]
    return sorted(matches, key=lambda match: (-match.score, match.record.id))


def _merged(found: list[tuple[float, float, Hit]], records: dict[int, Record], query: Query) -> Match:
    found.sort(key=lambda each: -each[0])
    score, coverage, best = found[0]
    record = records[best.entry]
    near = dict.fromkeys(hit.section for own, _, hit in found if score - own < 0.07 and hit.entry == best.entry)
    title = text_terms(record.title)
    is_the_title = query.terms and all(not with_synonyms(term).isdisjoint(title) for term in query.terms)
    if is_the_title or (record.kind != POLICY and best.section == 0):
        near = dict.fromkeys(range(len(record.sections)))  # It asks for the whole, so the start comes first.
    # An answer that was found through many phrasings is likelier.
    return Match(record, score + 0.03 * math.log(len(found)) * (record.kind != POLICY), coverage, tuple(near))


def _topic_of(catalogue: Catalogue, query: Query) -> tuple[frozenset[str], float]:
    """The words that a policy would use, such as "deliver" for "can I order from Spain?", and how much they count."""
    name, similarity = next(iter(resemblances(query.text, catalogue).items()))
    weight = min(1.5, max(0, similarity - 0.3) * 3.5) if name in TOPICS else 0
    named = [terms for terms in TOPICS.values() if not terms.isdisjoint(query.terms)]
    return frozenset().union(*named, TOPICS[name] if weight else ()), max(weight, 0.85 * bool(named))
